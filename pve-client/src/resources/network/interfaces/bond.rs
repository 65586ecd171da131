//! `proxmox_network_linux_bond`.

use iac_core::Planned::Known;
use iac_core::Result;
use iac_core::backend::Review;

use super::{checks, interface};
use crate::Connection;
use crate::resources::choice::choice;
use crate::resources::mapping::setting;
use crate::resources::network::staged::staged;

interface! {
    /// Several of a node's NICs, joined into one link.
    ///
    /// ```
    /// use pve_client::LinuxBond;
    ///
    /// let uplink =
    ///     LinuxBond::builder().node("pve1").name("bond0").slaves(["eno2", "eno3"]).mode("802.3ad");
    /// ```
    LinuxBond: "bond" {
        /// The NICs that it is made of.
        #[iac(unordered)]
        pub slaves: Vec<String>,
        /// How traffic is shared among them. In turn by default.
        pub mode: Option<BondMode>,
        /// The NIC that `active-backup` uses whenever it is up.
        pub primary: Option<String>,
        /// What `802.3ad` and `balance-xor` choose a NIC by.
        pub hash_policy: Option<BondHashPolicy>,
    }
    settings {
        slaves: "slaves",
        mode: "bond_mode",
        primary: "bond-primary",
        hash_policy: "bond_xmit_hash_policy",
    }
}

staged!(LinuxBond, "proxmox_network_linux_bond", [], "NODE:NAME");

choice! {
    /// How a [`LinuxBond`] uses its NICs.
    BondMode, "a bond mode" {
        /// Each in turn.
        RoundRobin = "balance-rr",
        /// One, until it fails.
        ActiveBackup = "active-backup",
        /// The one that a packet's hash selects.
        Xor = "balance-xor",
        /// All of them for every packet.
        Broadcast = "broadcast",
        /// As agreed with the switch through LACP.
        Lacp = "802.3ad",
        /// By load, for sending.
        AdaptiveTransmit = "balance-tlb",
        /// By load, for sending and receiving.
        Adaptive = "balance-alb",
    }
}

choice! {
    /// What goes into the hash by which a [`LinuxBond`] selects a NIC.
    BondHashPolicy, "a hash policy" {
        /// MAC addresses.
        Layer2 = "layer2",
        /// MAC and IP addresses.
        Layer2And3 = "layer2+3",
        /// IP addresses and ports.
        Layer3And4 = "layer3+4",
    }
}

setting!(BondMode, BondHashPolicy => |text| Self::parse(text));

impl LinuxBond {
    fn validate(planned: &LinuxBondPlan, review: &mut Review<'_, Self>) {
        checks::validate(planned, review);
        checks::validate_members(&planned.node, &planned.slaves, Self::SLAVES, review);
        if let Known(name) = &planned.name
            && !name.strip_prefix("bond").is_some_and(checks::is_number)
        {
            let problem = format!("Proxmox knows a bond by a name like \"bond0\", not {name:?}");
            review.error(Self::NAME, problem);
        }
        if planned.slaves.known().is_some_and(Vec::is_empty) {
            review.error(Self::SLAVES, "a bond needs at least one NIC");
        }
        if let (Known(primary), Known(slaves)) = (&planned.primary, &planned.slaves)
            && !slaves.contains(primary)
        {
            review.error(Self::PRIMARY, format!("{primary:?} is not among the bond's `slaves`"));
        }
        if planned.mode.is_unknown() {
            return;
        }
        // Proxmox would drop these two without a word.
        let mode = planned.mode.known().copied().or(review.prior().and_then(|prior| prior.mode));
        if !planned.primary.is_unset() && mode != Some(BondMode::ActiveBackup) {
            review.error(Self::PRIMARY, "only the mode active-backup has a primary");
        }
        if !planned.hash_policy.is_unset() && !matches!(mode, Some(BondMode::Xor | BondMode::Lacp))
        {
            review.error(Self::HASH_POLICY, "only the modes 802.3ad and balance-xor use a hash");
        }
    }

    async fn check_site(
        planned: &LinuxBondPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        if let Some(site) = checks::site(planned, review, api).await? {
            site.require_members(&planned.slaves, &["eth", "bond"], Self::SLAVES, review);
        }
        Ok(())
    }
}
