//! The site from the inside.

use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use serde_json::Value;

use crate::Error;
use crate::pve::Cluster;
use crate::pve::api::route::{Call, Reply};
use crate::pve::api::site::{ROUTES, firewall};
use crate::pve::model::access::ROOT;
use crate::pve::model::site::firewall::RuleList;
use crate::pve::wire::form::RawParams;
use crate::pve::wire::params::validate;
use crate::pve::worker::Worker;

impl Cluster {
    /// Calls an endpoint as `root@pam` would with `pvesh`, and returns its `data`.
    ///
    /// It serves the firewall, networks, SDN, pools, HA, backup jobs and access control. The call
    /// is checked like a request, but is not among the exchanges. A reload or a commit has ended
    /// when it returns, and leaves no task. Repeat a parameter to make an array.
    ///
    /// ```
    /// # use iac_sim::pve;
    /// # let sim = pve::Simulator::start(pve::Config::default())?;
    /// // Someone stages a bridge, and does not apply it.
    /// sim.pvesh("POST", "/nodes/pve1/network", &[("iface", "vmbr7"), ("type", "bridge")])?;
    /// assert!(sim.staged_network_changes("pve1").unwrap().contains("+iface vmbr7"));
    /// # Ok::<(), iac_sim::Error>(())
    /// ```
    pub fn pvesh(&self, method: &str, path: &str, params: &[(&str, &str)]) -> Result<Value, Error> {
        let segments: Vec<_> = path.split('/').filter(|segment| !segment.is_empty()).collect();
        let routes = ROUTES.iter().copied().flatten();
        let (route, in_path) = routes
            .filter(|route| route.method == method)
            .find_map(|route| Some((route, route.capture(&segments)?)))
            .ok_or_else(|| Error::Refused(format!("no '{method}' handler for '{path}'")))?;
        let mut raw = gather(params);
        raw.extend(in_path.into_iter().map(|(name, value)| (name.into(), value.into())));
        let params = validate(route.fields, raw)?;
        let call = Call { world: Arc::clone(&self.world), user: ROOT.into(), params, file: None };
        let reply = {
            let mut state = self.world.state();
            if segments.first() == Some(&"nodes") {
                state.node(call.node())?;
            }
            (route.handler)(&call, &mut state)?
        };
        let outcome = match reply {
            Reply::Data(data) | Reply::WithChanges(data, _) => return Ok(data),
            // Outside a task, work takes no time.
            Reply::Task(task) | Reply::UnnamedTask(task) | Reply::TaskOn(_, task) => {
                let mut job = (task.job)(Worker::for_request(Arc::clone(&self.world), call.node()));
                job.as_mut().poll(&mut Context::from_waker(Waker::noop()))
            }
            _ => Poll::Pending,
        };
        match outcome {
            Poll::Ready(result) => Ok(result.map(|()| Value::Null)?),
            Poll::Pending => Err(Error::Refused(format!("'{method} {path}' has to wait"))),
        }
    }

    /// A list's rules as the API gives them, without `pos` and `digest`. Empty if there is no list.
    pub fn firewall_rules(&self, list: &RuleList) -> Vec<Value> {
        self.firewall_history(list).pop().unwrap_or_default()
    }

    /// Every state that a list has been in, from the empty one to the present one. Rules are as in
    /// [`firewall_rules`](Self::firewall_rules).
    pub fn firewall_history(&self, list: &RuleList) -> Vec<Vec<Value>> {
        let states = self.world.state().site.firewall.history(list);
        states.iter().map(|rules| rules.iter().map(firewall::rules::to_json).collect()).collect()
    }

    /// The diff between a node's applied and staged interfaces, if they differ.
    pub fn staged_network_changes(&self, node: &str) -> Option<String> {
        self.world.state().site.networks.get(node)?.changes()
    }

    /// Edits a node's applied `/etc/network/interfaces` as someone with a shell would. It reloads
    /// nothing.
    pub fn edit_network_file(&self, node: &str, edit: impl FnOnce(&str) -> String) {
        if let Some(network) = self.world.state().site.networks.get_mut(node) {
            network.applied = edit(&network.applied);
        }
    }

    /// How often a node has reloaded its network, for an SDN commit or by itself.
    pub fn network_reloads(&self, node: &str) -> usize {
        self.world.state().site.networks.get(node).map_or(0, |network| network.reloads)
    }

    /// The bridges and vnets that guests on a node can use now.
    pub fn bridges(&self, node: &str) -> Vec<String> {
        self.world.state().node(node).map(|node| node.bridges.clone()).unwrap_or_default()
    }

    /// How often the SDN configuration has been committed.
    pub fn sdn_commits(&self) -> usize {
        self.world.state().site.sdn.commits
    }

    /// Whether a commit would change a zone, a vnet or a subnet.
    pub fn sdn_is_pending(&self) -> bool {
        self.world.state().site.sdn.is_pending()
    }

    /// Whether someone holds the global SDN lock.
    pub fn sdn_is_locked(&self) -> bool {
        self.world.state().site.sdn.lock.is_some()
    }

    /// Whether `user` or a token such as `ci@pve!deploy` holds a privilege on a path.
    pub fn has_privilege(&self, user: &str, path: &str, privilege: &str) -> bool {
        let mut state = self.world.state();
        state.note_pool_members();
        state.access.allows(user, path, &[privilege])
    }
}

fn gather(params: &[(&str, &str)]) -> RawParams {
    let values_of = |name: &str| {
        let named = params.iter().filter(|(other, _)| *other == name);
        match named.map(|(_, value)| *value).collect::<Vec<_>>()[..] {
            [only] => Value::from(only),
            ref several => Value::from(several),
        }
    };
    params.iter().map(|(name, _)| ((*name).to_owned(), values_of(name))).collect()
}
