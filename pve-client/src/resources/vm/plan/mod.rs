//! What a plan says about a VM.

mod cluster;
mod custom_data;
mod defaults;
mod devices;
mod effects;
mod extras;
mod fit;
mod mappings;
mod migration;
pub(crate) mod network;
mod outputs;
mod pending;
mod placement;
mod privileges;
pub(crate) mod settings;
mod snapshots;
pub(crate) mod ssh_keys;
mod startable;

pub(super) use cluster::{check_against_cluster, require_room_for_image};
pub(super) use custom_data::usual_datastore;
use iac_core::backend::Review;

use crate::{Vm, VmPlan};

type VmReview<'a> = Review<'a, Vm>;

/// Everything that can be said without the cluster.
pub(super) fn review_declaration(planned: &VmPlan, review: &mut VmReview<'_>) {
    settings::validate(planned, review);
    devices::validate(planned, review);
    network::validate(planned, review);
    extras::validate(planned, review);
    custom_data::validate(planned, review);
    placement::keep_or_move(planned, review);
    let is_started = defaults::fill_in(planned, review);
    if !is_new_clone(planned, review) {
        fit::validate(planned, review.prior(), is_started, review);
    }
    outputs::foresee(planned, is_started, review);
    if let Some(prior) = review.prior() {
        effects::explain(planned, prior, is_started, review);
        privileges::refuse_what_protection_blocks(planned, prior, review);
    }
    custom_data::foresee(planned, review);
}

/// Whether the VM starts from options that only the cluster can tell.
fn is_new_clone(planned: &VmPlan, review: &VmReview<'_>) -> bool {
    review.prior().is_none() && !planned.clone_of.is_unset()
}
