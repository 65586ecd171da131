//! The five kinds of zone.

use std::net::IpAddr;

use iac_core::Planned::Known;
use iac_core::backend::Review;
use iac_core::text::choices;
use iac_core::{Error, Result};

use super::zone::{require_bridge_on, require_nodes, zone};
use super::{LARGEST_VLAN, LARGEST_VNI, require_tag};
use crate::Connection;
use crate::api::network::SdnCollection;
use crate::resources::choice::choice;
use crate::resources::mapping::setting;

zone! {
    /// A zone whose vnets are bridges within each node, routed by that node.
    ///
    /// ```
    /// let lab = pve_client::SdnZoneSimple::builder().name("lab").ipam("pve").dhcp("dnsmasq");
    /// ```
    SdnZoneSimple: "simple", "proxmox_virtual_environment_sdn_zone_simple", "proxmox_sdn_zone_simple" {
        /// What hands out the addresses in its subnets' DHCP ranges.
        pub dhcp: Option<DhcpServer>,
    }
    settings {
        dhcp: "dhcp",
    }
}

impl SdnZoneSimple {
    fn validate_kind(_: &SdnZoneSimplePlan, _: &mut Review<'_, Self>) {}

    async fn check_kind(
        planned: &SdnZoneSimplePlan,
        _: &[String],
        review: &mut Review<'_, Self>,
        _: &Connection,
    ) -> Result<()> {
        if !planned.dhcp.is_unset() && planned.ipam.is_unset() && review.prior().is_none() {
            review.warn(Self::DHCP, "without an `ipam`, such as \"pve\", no address is handed out");
        }
        Ok(())
    }
}

zone! {
    /// A zone whose vnets are VLANs on a bridge that every node has.
    ///
    /// ```
    /// let office = pve_client::SdnZoneVlan::builder().name("office").bridge("vmbr0");
    /// ```
    SdnZoneVlan: "vlan", "proxmox_virtual_environment_sdn_zone_vlan", "proxmox_sdn_zone_vlan" {
        /// The bridge that carries the VLANs.
        pub bridge: String,
    }
    settings {
        bridge: "bridge",
    }
}

impl SdnZoneVlan {
    fn validate_kind(_: &SdnZoneVlanPlan, _: &mut Review<'_, Self>) {}

    async fn check_kind(
        planned: &SdnZoneVlanPlan,
        nodes: &[String],
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        require_bridge_on(nodes, (&planned.bridge, Self::BRIDGE), review, api).await
    }
}

zone! {
    /// A zone whose vnets are VLANs inside one outer VLAN.
    SdnZoneQinq: "qinq", "proxmox_virtual_environment_sdn_zone_qinq", "proxmox_sdn_zone_qinq" {
        /// The bridge that carries the outer VLAN.
        pub bridge: String,
        /// The outer tag, from 1 to 4094.
        pub service_vlan: u16,
        /// The outer tag's protocol. 802.1q by default.
        pub service_vlan_protocol: Option<VlanProtocol>,
    }
    settings {
        bridge: "bridge",
        service_vlan: "tag",
        service_vlan_protocol: "vlan-protocol",
    }
}

impl SdnZoneQinq {
    fn validate_kind(planned: &SdnZoneQinqPlan, review: &mut Review<'_, Self>) {
        if let Known(tag) = planned.service_vlan
            && let Err(error) = require_tag(tag.into(), LARGEST_VLAN)
        {
            review.error(Self::SERVICE_VLAN, error);
        }
    }

    async fn check_kind(
        planned: &SdnZoneQinqPlan,
        nodes: &[String],
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        require_bridge_on(nodes, (&planned.bridge, Self::BRIDGE), review, api).await
    }
}

zone! {
    /// A zone whose vnets are tunnelled between the nodes.
    SdnZoneVxlan: "vxlan", "proxmox_virtual_environment_sdn_zone_vxlan", "proxmox_sdn_zone_vxlan" {
        /// The address of every node that takes part.
        #[iac(unordered)]
        pub peers: Option<Vec<IpAddr>>,
        /// The fabric whose nodes take part, in place of `peers`.
        pub fabric: Option<String>,
    }
    settings {
        peers: "peers",
        fabric: "fabric",
    }
}

impl SdnZoneVxlan {
    fn validate_kind(planned: &SdnZoneVxlanPlan, review: &mut Review<'_, Self>) {
        let has_peers =
            !planned.peers.is_unset() && !planned.peers.known().is_some_and(Vec::is_empty);
        if has_peers != planned.fabric.is_unset() {
            review.error(Self::PEERS, "a VXLAN zone needs either `peers` or a `fabric`");
        }
    }

    async fn check_kind(
        _: &SdnZoneVxlanPlan,
        _: &[String],
        _: &mut Review<'_, Self>,
        _: &Connection,
    ) -> Result<()> {
        Ok(())
    }
}

zone! {
    /// A zone whose vnets are tunnelled between the nodes, and routed with BGP.
    SdnZoneEvpn: "evpn", "proxmox_virtual_environment_sdn_zone_evpn", "proxmox_sdn_zone_evpn" {
        /// The EVPN controller, which has to exist.
        pub controller: String,
        /// The VXLAN id that routes between its vnets. No vnet may have it too.
        pub vrf_vxlan: u32,
        /// The nodes through which it reaches the outside.
        #[iac(unordered)]
        pub exit_nodes: Option<Vec<String>>,
        /// The exit node that is used while it is up.
        pub primary_exit_node: Option<String>,
        /// Whether an exit node itself can reach the guests.
        pub exit_nodes_local_routing: Option<bool>,
        /// Whether whole subnets are announced, for the sake of silent guests.
        pub advertise_subnets: Option<bool>,
        /// Whether ARP and neighbour discovery are flooded, for the sake of floating addresses.
        pub disable_arp_nd_suppression: Option<bool>,
        /// The route targets to import, such as `65000:100`, with commas between.
        pub rt_import: Option<String>,
    }
    settings {
        controller: "controller",
        vrf_vxlan: "vrf-vxlan",
        exit_nodes: "exitnodes",
        primary_exit_node: "exitnodes-primary",
        exit_nodes_local_routing: "exitnodes-local-routing",
        advertise_subnets: "advertise-subnets",
        disable_arp_nd_suppression: "disable-arp-nd-suppression",
        rt_import: "rt-import",
    }
}

impl SdnZoneEvpn {
    fn validate_kind(planned: &SdnZoneEvpnPlan, review: &mut Review<'_, Self>) {
        let Known(id) = planned.vrf_vxlan else { return };
        match require_tag(id, LARGEST_VNI) {
            Ok(()) => review.claim(Self::VRF_VXLAN, format!("the VXLAN id {id}")),
            Err(error) => review.error(Self::VRF_VXLAN, error),
        }
    }

    async fn check_kind(
        planned: &SdnZoneEvpnPlan,
        _: &[String],
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        let exits = planned.exit_nodes.known().map_or(&[][..], Vec::as_slice);
        require_nodes(exits, Self::EXIT_NODES, review, api).await?;
        let Known(name) = &planned.controller else { return Ok(()) };
        let controllers = api.sdn_objects(&SdnCollection::Controllers).await?;
        let usable = || controllers.iter().filter(|it| it.kind == "evpn").map(|it| it.id.as_str());
        if !usable().any(|id| id == name) {
            let error = Error::new(format!("there is no EVPN controller {name:?}"));
            review.error(Self::CONTROLLER, error.with_detail(choices(name, usable())));
        }
        Ok(())
    }
}

choice! {
    /// The DHCP server of an [`SdnZoneSimple`].
    DhcpServer, "a DHCP server" {
        /// dnsmasq, which has to be installed on each node.
        Dnsmasq = "dnsmasq",
    }
}

choice! {
    /// How an [`SdnZoneQinq`] writes its outer tag.
    VlanProtocol, "a VLAN protocol" {
        /// As any other VLAN tag.
        Dot1q = "802.1q",
        /// As a service tag.
        Dot1ad = "802.1ad",
    }
}

setting!(DhcpServer, VlanProtocol => |text| Self::parse(text));
