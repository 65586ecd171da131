//! Pools, and how things get into them.

use pve_client::{Pool, PoolMembership};

use super::lab_with_guests;
use crate::resources::lab::*;

#[test]
fn a_vm_joins_a_pool_of_the_same_plan_and_follows_its_renaming() {
    let lab = Lab::new();
    let pooled = |name: &'static str| {
        stack(move |s| {
            let pool = s.resource("web", Pool::builder().name(name));
            s.resource("web", web().pool(pool.name()));
        })
    };
    lab.apply(&pooled("prod"));
    lab.apply(&pooled("live"));
    assert_eq!((lab.web().pool.as_deref(), lab.web().starts), (Some("live"), 1));
    lab.destroy_all();
}

#[test]
fn mistakes_fail_the_plan() {
    let lab = lab_with_guests();
    for name in ["prod", "test"] {
        lab.sim.pvesh("POST", "/pools", &[("poolid", name)]).unwrap();
    }
    let twice = stack(|s| {
        s.resource("a", PoolMembership::guest("prod", 100));
        s.resource("b", PoolMembership::guest("test", 100));
    });
    for (stack, expected) in [
        (only(Pool::builder().name("prod")), "exists already"),
        (only(Pool::builder().name("1st")), "start with a letter"),
        (only(Pool::builder().name("a/b/c/d")), "three deep"),
        (only(Pool::builder().name("prdo/web")), "no pool \"prdo\""),
        (only(PoolMembership::guest("prod", 555)), "no guest 555"),
        (only(PoolMembership::datastore("prod", "lcoal")), "no datastore \"lcoal\""),
        (only(PoolMembership::datastore("prod", "local,fast-ssd")), "cannot name"),
        (twice, "the pool of guest 100"),
    ] {
        assert_says(lab.refusal(&stack), &[expected]);
    }
}

#[test]
fn a_membership_moves_to_another_pool() {
    let lab = lab_with_guests();
    let member_of = |chosen: usize| {
        stack(move |s| {
            let pools = ["prod", "test"].map(|name| s.resource(name, Pool::builder().name(name)));
            s.resource("a", PoolMembership::guest(pools[chosen].name(), 100));
        })
    };
    lab.apply(&member_of(0));
    assert_says(lab.apply(&member_of(1)), &["takes guest 100 out of the pool \"prod\""]);
    assert_eq!(lab.sim.vm(100).unwrap().pool.as_deref(), Some("test"));
}

#[test]
fn a_pool_that_holds_someone_elses_guest_is_not_emptied() {
    let lab = lab_with_guests();
    lab.apply(&only(Pool::builder().name("prod")));
    lab.sim.pvesh("PUT", "/pools", &[("poolid", "prod"), ("vms", "100")]).unwrap();
    assert_says(lab.try_destroy().unwrap_err(), &["is not empty"]);
    assert_eq!(lab.sim.vm(100).unwrap().pool.as_deref(), Some("prod"));
}
