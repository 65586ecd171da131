//! Backup jobs.

use indexmap::IndexMap;

use crate::pve::model::record::Record;
use crate::pve::wire::schema::split_list;

pub type Jobs = IndexMap<String, Record>;

/// Takes a guest out of every job, and drops the jobs that were only for it.
pub fn drop_guest(jobs: &mut Jobs, vmid: u32) {
    jobs.retain(|_, job| {
        for key in ["vmid", "exclude"] {
            if let Some(list) = job.get_mut(key) {
                let others = split_list(list).filter(|other| other.parse() != Ok(vmid));
                *list = Vec::from_iter(others).join(",");
            }
        }
        let emptied = job.get("vmid").is_some_and(String::is_empty);
        job.tidy();
        !emptied
    });
}
