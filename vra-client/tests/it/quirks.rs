//! Every resource's life with each unconfirmed behaviour switched on alone.

use iac_sim::vra::{Config, Quirk};

use crate::deployment::{failures, lifecycle};
use crate::lab::Origin;
use crate::{blueprints, catalog, git};

/// Runs `story` once for each quirk, and names the quirk that it fails with.
fn with_each_quirk<F: Future<Output = ()>>(story: impl Fn(Config) -> F + Sync) {
    for quirk in Quirk::ALL {
        let run = || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            runtime.unwrap().block_on(Box::pin(story(Config::default().quirk(*quirk))));
        };
        let outcome = std::thread::scope(|scope| scope.spawn(run).join());
        assert!(outcome.is_ok(), "it fails with {quirk:?}");
    }
}

#[test]
fn blueprints() {
    with_each_quirk(blueprints::lifecycle);
}

#[test]
fn the_catalog() {
    with_each_quirk(catalog::lifecycle);
}

#[test]
fn git() {
    with_each_quirk(git::lifecycle);
}

#[test]
fn deployments() {
    with_each_quirk(async |config| {
        lifecycle::of(Origin::Catalog, config.clone()).await;
        lifecycle::of(Origin::Blueprint, config).await;
    });
}

#[test]
fn failed_updates() {
    with_each_quirk(failures::a_later_action_does_not_hide_a_failed_update);
}
