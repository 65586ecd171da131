//! `proxmox_virtual_environment_network_linux_vlan`.

use iac_core::Planned::{self, Known, Unset};
use iac_core::backend::{Attribute, Review};
use iac_core::{Field, Result};

use super::{checks, interface};
use crate::Connection;
use crate::resources::network::staged::staged;

interface! {
    /// A node's own interface in one VLAN.
    ///
    /// A name like `eno2.30` says which interface and tag, and one like `vlan30` which tag.
    ///
    /// ```
    /// use pve_client::LinuxVlan;
    ///
    /// let storage = LinuxVlan::builder().node("pve1").name("eno2.30").address("192.0.2.11/24");
    /// ```
    LinuxVlan: "vlan" {
        /// The NIC, bond or bridge that carries it.
        #[iac(computed, parent)]
        pub interface: Option<String>,
        /// Its tag, from 1 to 4094.
        #[iac(computed, replace)]
        pub vlan: Option<u16>,
    }
    settings {
        interface: "vlan-raw-device",
        vlan: "vlan-id",
    }
}

staged!(
    LinuxVlan,
    "proxmox_virtual_environment_network_linux_vlan",
    ["proxmox_network_linux_vlan"],
    "NODE:NAME"
);

impl LinuxVlan {
    fn validate(planned: &LinuxVlanPlan, review: &mut Review<'_, Self>) {
        checks::validate(planned, review);
        let Known(name) = &planned.name else { return };
        let (carrier, tag) = match name.rsplit_once('.') {
            Some((carrier, tag)) => (Some(carrier.to_owned()), Some(tag)),
            None => (None, name.strip_prefix("vlan").filter(|tag| checks::is_number(tag))),
        };
        let tag = tag.map(|tag| tag.parse().unwrap_or(u16::MAX));
        if tag.or(planned.vlan.known().copied()).is_some_and(|tag| !(1..=4094).contains(&tag)) {
            return review.error(Self::VLAN, "a VLAN tag is from 1 to 4094");
        }
        agree_with_name(&planned.interface, carrier, Self::INTERFACE, review);
        agree_with_name(&planned.vlan, tag, Self::VLAN, review);
    }

    async fn check_site(
        planned: &LinuxVlanPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        if let Some(site) = checks::site(planned, review, api).await?
            && let Known(carrier) = &planned.interface
            && let Err(error) = site.require(carrier, &["eth", "bond", "bridge", "vlan"])
        {
            review.error(Self::INTERFACE, error);
        }
        Ok(())
    }
}

fn agree_with_name<T: Attribute + PartialEq>(
    declared: &Planned<T>,
    in_name: Option<T>,
    field: Field<LinuxVlan, T>,
    review: &mut Review<'_, LinuxVlan>,
) {
    match (declared, in_name) {
        (Unset, Some(value)) => review.set(field, value),
        (Unset, None) if review.prior().is_none() => {
            review.error(
                field,
                "the name does not say this, so set it, or use a name like \"eno2.30\"",
            );
        }
        (Known(declared), Some(value)) if *declared != value => {
            review.error(field, format!("it is {declared:?}, but the name says {value:?}"));
        }
        _ => {}
    }
}
