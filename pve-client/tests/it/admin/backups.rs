//! Backup jobs.

use pve_client::{BackupJob, BackupJobBuilder, Retention};

use super::{apply_as_root, get, lab_with_guests};
use crate::resources::lab::*;

const PATH: &str = "/cluster/backup/nightly";

fn job() -> BackupJobBuilder {
    BackupJob::builder().name("nightly").schedule("02:30").datastore("fast-ssd")
}

#[test]
fn a_choice_of_guests_made_by_hand_is_drift_and_other_options_are_kept() {
    let lab = lab_with_guests();
    let declared = only(job().guests([100]).retention(Retention::builder().daily(7)));
    lab.apply(&declared);
    let by_hand = [
        ("all", "1"),
        ("exclude", "100"),
        ("ionice", "5"),
        ("prune-backups", "keep-daily=1,keep-yearly=2"),
    ];
    lab.sim.pvesh("PUT", PATH, &by_hand).unwrap();
    assert_says(lab.apply(&declared), &["0 to add, 1 to change"]);
    let job = get(&lab, PATH);
    assert!(job["vmid"] == "100" && job["all"].is_null() && job["exclude"].is_null(), "{job}");
    let number = |value: &serde_json::Value| value.to_string().replace('"', "");
    let kept =
        [&job["ionice"], &job["prune-backups"]["keep-daily"], &job["prune-backups"]["keep-yearly"]];
    assert_eq!(kept.map(number), ["5", "7", "2"]);
}

#[test]
fn a_hook_script_takes_the_root_login() {
    let lab = Lab::new();
    let hooked = || job().all(true).script("/usr/local/bin/hook");
    assert_says(lab.refusal(&only(hooked())), &["script", "root@pam"]);
    apply_as_root(&lab, &only(hooked()));
    lab.apply(&only(hooked().schedule("03:00")));
    assert_says(lab.refusal(&only(job().all(true))), &["script", "root@pam"]);
}

#[test]
fn mistakes_fail_the_plan() {
    let lab = lab_with_guests();
    let all = || job().all(true);
    for (job, expected) in [
        (job(), "exactly one of"),
        (job().guests(Vec::<u32>::new()), "exactly one of"),
        (all().guests([100]), "exactly one of"),
        (job().guests([100]).exclude([101]), "only a job for `all`"),
        (job().guests([555]), "no guest 555"),
        (job().pool("prod"), "no pool \"prod\""),
        (all().name("my job"), "cannot name a job"),
        (all().schedule("0 2 * * *"), "not a schedule"),
        (all().datastore("local-lvm"), "does not take `backup`"),
        (all().node("pve9"), "no node \"pve9\""),
        (all().notes_template("{{name}}"), "guestname"),
        (all().notes_template("a\\tb"), "not \\t"),
        (all().mail_to(["a@example.com,b@example.com"]), "not a mail address"),
        (all().retention(Retention::builder().all(true).last(1)), "keep either"),
    ] {
        assert_says(lab.refusal(&only(job)), &[expected]);
    }
}

#[test]
fn a_plan_warns_of_backups_and_options_that_would_be_lost() {
    let lab = Lab::new();
    let keeping = |days: u32| only(job().all(true).retention(Retention::builder().daily(days)));
    let words = "may remove backups";
    lab.apply(&only(job().all(true)));
    assert_says(lab.apply(&keeping(7)), &[words]);
    assert!(!lab.apply(&keeping(14)).contains(words));
    assert_says(lab.plan(&keeping(3)), &[words]);
    assert_says(lab.plan(&only(job().all(true))), &[words]);

    lab.sim.pvesh("PUT", PATH, &[("ionice", "5")]).unwrap();
    let replace = iac_core::PlanOptions::new().replace("proxmox_backup_job.web");
    let plan = block_on(lab.engine(&keeping(14)).plan_with(&replace)).unwrap();
    assert_says(plan, &["has no field here: ionice 5"]);
}
