//! Backup jobs.

use serde_json::json;

use super::{Pve, members};

const JOBS: &str = "/cluster/backup";
const NIGHTLY: &str = "/cluster/backup/nightly";

#[test]
fn a_job_reads_back_with_objects_and_keeps_one_way_to_select_guests() {
    let pve = Pve::logged();
    let read = |names| members(&pve.get(NIGHTLY), names);
    pve.post(
        JOBS,
        "id=nightly&starttime=02:00&dow=mon,fri&exclude=101&prune-backups=keep-daily=7\
         &exclude-path=/a,b&exclude-path=/tmp",
    );
    assert_eq!(read("schedule enabled all exclude"), json!(["mon,fri 02:00", 1, 1, "101"]));
    assert_eq!(read("prune-backups exclude-path"), json!([{"keep-daily": "7"}, ["/a,b", "/tmp"]]));
    pve.put(NIGHTLY, "vmid=100&delete=prune-backups");
    assert_eq!(read("vmid all exclude prune-backups"), json!(["100", null, null, null]));
    pve.delete(NIGHTLY, "");
    pve.refuses("GET", NIGHTLY, &["=> 400 No such job 'nightly'"]);
    pve.refuses("PUT", NIGHTLY, &["enabled=0 => 500 no such vzdump job"]);
}

#[test]
fn a_job_that_could_not_run_is_refused() {
    let pve = Pve::new();
    let cases = [
        "all=1 => 400 neither 'starttime' nor 'schedule'",
        "all=1&schedule=0 2 * * * => 400 invalid calendar event",
        "all=1&schedule=25:00 => 400 invalid calendar event",
        "schedule=daily => 400 property is missing",
        "schedule=daily&all=1&vmid=100 => 400 conflicts with option 'vmid'",
        "schedule=daily&pool=prod => 500 pool 'prod' does not exist",
        "schedule=daily&all=1&script=/hook => 400 Only root may set this option",
        "schedule=daily&all=1&fleecing=1 => 400 'storage' parameter is required",
        "schedule=daily&all=1&prune-backups=keep-all=1,keep-last=2 => 400 keep-all cannot",
        "schedule=daily&all=1&storage=local&notes-template={{name}} => 400 variable 'name'",
    ];
    pve.refuses("POST", JOBS, &cases);
    assert_eq!(pve.get(JOBS), json!([]));
}

#[test]
fn only_purging_a_guest_takes_it_out_of_jobs() {
    let pve = Pve::logged().and_vm();
    pve.create_vm("pve1", 101, &[]).unwrap();
    pve.post(JOBS, "id=nightly&schedule=mon..fri 02:30&vmid=100,101");
    pve.post(JOBS, "schedule=*/15&vmid=100");
    pve.run("DELETE", "/nodes/pve1/qemu/101", "");
    pve.run("DELETE", "/nodes/pve1/qemu/100", "purge=1");
    assert_eq!(pve.column(JOBS, "vmid"), ["101"]);
}
