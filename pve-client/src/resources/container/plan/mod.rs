//! What a plan says about a container.

mod cluster;
mod effects;
mod placement;
mod privileges;
mod settings;
mod volumes;

pub(super) use cluster::check_against_cluster;
use iac_core::Planned::{Known, Unknown, Unset};
use iac_core::backend::Review;

use crate::resources::guest::rules;
use crate::{Container, ContainerPlan};

type ContainerReview<'a> = Review<'a, Container>;

/// Everything that can be said without the cluster.
pub(super) fn review_declaration(planned: &ContainerPlan, review: &mut ContainerReview<'_>) {
    let prior = review.prior();
    settings::validate(planned, review);
    volumes::validate(planned, review);
    if !is_new_clone(planned, review) {
        volumes::validate_against(planned, prior, review);
    }
    let (node, nodes) = ((Container::NODE, &planned.node), (Container::NODES, &planned.nodes));
    rules::keep_or_move(review, node, nodes, prior.map(Container::node_name));
    // No reset may replace a container, and nothing else turns a template back.
    if planned.template.is_unset() && is_template(planned, prior) {
        review.set(Container::TEMPLATE, true);
    }
    match (planned.started, planned.template) {
        (Unset, Unknown) => review.set_unknown(Container::STARTED),
        (Unset, _) => review.set(Container::STARTED, !is_template(planned, prior)),
        _ => {}
    }
    effects::foresee_outputs(planned, review);
    if let Some(prior) = prior {
        effects::explain(planned, prior, review);
    }
}

/// Whether the container starts from options that only the cluster can tell.
fn is_new_clone(planned: &ContainerPlan, review: &ContainerReview<'_>) -> bool {
    review.prior().is_none() && !planned.clone_of.is_unset()
}

fn is_template(planned: &ContainerPlan, prior: Option<&Container>) -> bool {
    planned.template.known().copied().or(prior.and_then(|it| it.template)) == Some(true)
}

/// Whether it may be running afterwards. Read from the changes, which heed `ignore_changes`.
fn is_started(planned: &ContainerPlan, review: &ContainerReview<'_>) -> bool {
    let Some(prior) = review.prior() else {
        return planned.started != Known(false) && !is_template(planned, None);
    };
    let change = review.changes().into_iter().find(|it| it.path().is(Container::STARTED));
    change.map_or(prior.started == Some(true), |it| it.after().is_none_or(|on| on == true))
}
