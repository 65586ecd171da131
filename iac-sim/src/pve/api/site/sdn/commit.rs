//! Committing or discarding all staged edits, and the lock that keeps others from making any.

use super::{ALLOCATE, LOCK_TOKEN};
use crate::pve::api::route::{Call, NewTask, Reply, Route, data, route};
use crate::pve::api::site::editing::DONE;
use crate::pve::model::State;
use crate::pve::model::site::sdn::Sdn;
use crate::pve::model::stamps::new_uuid;
use crate::pve::wire::error::{Result, fail};
use crate::pve::wire::schema::{Field, flag};
use crate::pve::worker::job;

const RELEASE: &[Field] = &[LOCK_TOKEN, flag("release-lock")];
const LOCK: &str = "/cluster/sdn/lock";

pub const ROUTES: &[Route] = &[
    route("PUT", "/cluster/sdn", &[RELEASE], commit).needs("/sdn", ALLOCATE),
    route("POST", "/cluster/sdn/rollback", &[RELEASE], roll_back).needs("/sdn", ALLOCATE),
    route("POST", LOCK, &[&[flag("allow-pending")]], lock).needs("/sdn", ALLOCATE),
    route("DELETE", LOCK, &[&[LOCK_TOKEN, flag("force")]], unlock).needs("/sdn", ALLOCATE),
];

fn lock(call: &Call, state: &mut State) -> Result<Reply> {
    const FAILURE: &str = "could not acquire lock for SDN config";
    let sdn = &mut state.site.sdn;
    sdn.check_lock(call, FAILURE)?;
    if sdn.is_pending() && !call.params.flag("allow-pending") {
        fail!("{FAILURE}: configuration has pending changes");
    }
    data(sdn.lock.insert(new_uuid()).as_str())
}

fn unlock(call: &Call, state: &mut State) -> Result<Reply> {
    if !call.params.flag("force") {
        state.site.sdn.check_lock(call, "could not release lock")?;
    }
    state.site.sdn.lock = None;
    DONE
}

/// The schema says that `release-lock` defaults to 1, but the handlers never fill that in.
fn release_if_asked(call: &Call, sdn: &mut Sdn) {
    if call.params.flag("release-lock") {
        sdn.lock = None;
    }
}

fn roll_back(call: &Call, state: &mut State) -> Result<Reply> {
    let sdn = &mut state.site.sdn;
    sdn.check_lock(call, "could not rollback SDN configuration")?;
    sdn.staged = sdn.running.clone();
    release_if_asked(call, sdn);
    DONE
}

/// The commit is over before the task starts. The task only starts an ordinary reload on every
/// node, which applies the edits that are staged to its interfaces as well.
fn commit(call: &Call, state: &mut State) -> Result<Reply> {
    let sdn = &mut state.site.sdn;
    sdn.check_lock(call, "could not commit SDN config")?;
    sdn.running = sdn.staged.clone();
    sdn.commits += 1;
    release_if_asked(call, sdn);
    let job = job(|worker| async move {
        worker.work().await?;
        let nodes =
            Vec::from_iter(worker.state().nodes.iter().map(|it| (it.name.clone(), it.online)));
        for (node, online) in nodes {
            worker.log(format!("{node}: reloading network config"));
            if online {
                let reload = job(|worker| async move {
                    worker.work().await?;
                    worker.state().reload_network(worker.node());
                    Ok(())
                });
                worker.fork(&node, "srvreload", "networking", reload).await;
            } else {
                worker.log(format!(
                    "command 'pvesh set /nodes/{node}/network' failed: exit code 255"
                ));
            }
        }
        Ok(())
    });
    let task = NewTask { kind: "reloadnetworkall", id: String::new(), job, patience: None };
    Ok(Reply::TaskOn(state.answering_node().into(), task))
}
