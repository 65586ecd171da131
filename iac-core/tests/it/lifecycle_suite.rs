//! The suite that every resource passes: a sound backend does, and each flaw is caught.

use iac_core::testing::Lifecycle;
use iac_core::{GiB, Result};

use crate::buckets::{Bucket, Flaw, Storage};
use crate::harness::assert_has;

fn run(storage: &Storage) -> Result<()> {
    let storage = storage.clone();
    let bucket = |name, size| Bucket::builder().name(name).quota(GiB(size));
    Lifecycle::new(move |s| s.provider(storage.clone()), move |()| bucket("logs", 1))
        .update(move |()| bucket("logs", 2))
        .one_way_update(move |()| bucket("logs", 3))
        .replace(move |()| bucket("traces", 3))
        .run()
}

#[test]
fn a_sound_backend_passes_and_only_bystanders_are_left() {
    let storage = Storage::default();
    storage.add(&Bucket { name: "theirs".into(), ..Bucket::default() }, "");
    run(&storage).unwrap();
    assert_eq!(storage.contents().buckets.keys().collect::<Vec<_>>(), ["b-1"]);
}

#[test]
fn each_flaw_fails_the_step_that_shows_it() {
    let cases: [(Flaw, &[&str]); 7] = [
        (Flaw::UpdateDoesNothing, &["step 1", "the next plan is not empty", "~ quota"]),
        (Flaw::DeleteDoesNothing, &["step 3", "\"b-1\" is on the platform, and not in state"]),
        (Flaw::ReadTrustsState, &["step 1", "`read` misses the change"]),
        (Flaw::ImportDropsQuota, &["importing \"b-1\" is not all that is planned"]),
        (Flaw::ListsNothing, &["`discover` does not list \"b-1\""]),
        (Flaw::CannotList, &["permission denied"]),
        (Flaw::NeverRecovers, &["a creation, killed before write 2", "not in state"]),
    ];
    for (flaw, expected) in cases {
        let error = run(&Storage { flaw: Some(flaw), ..Storage::default() }).unwrap_err();
        assert_has(&error, &["the lifecycle of storage_bucket"]);
        assert_has(error, expected);
    }
}
