//! The rules for a VM's NICs.

use iac_core::Planned::Known;

use super::VmReview;
use crate::resources::guest::network::planned_nic;
use crate::{Nic, Vm, VmPlan};

pub(super) fn validate(planned: &VmPlan, review: &mut VmReview<'_>) {
    let (is_template, may_inherit) =
        (planned.template == Known(true), !planned.clone_of.is_unset());
    for nic in &planned.nics {
        let Known(index) = nic.index else { continue };
        planned_nic!(nic, Nic, Vm::NICS, index).validate(is_template, may_inherit, review);
        if let Some(mtu) = nic.mtu.known().filter(|mtu| **mtu != 1 && !(576..=65520).contains(*mtu))
        {
            let problem =
                format!("an MTU is 1, for the bridge's, or from 576 to 65520, and not {mtu}");
            review.error(Vm::NICS.at(index).field(Nic::MTU), problem);
        }
    }
}
