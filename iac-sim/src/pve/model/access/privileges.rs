//! Works out from the access control list who may do what.

use super::directory::{Directory, Grant, Holder, ROOT, split_token_id};
use crate::pve::model::State;
use crate::pve::wire::form::RawParams;
use crate::pve::wire::params::plain_text;

const NO_ACCESS: &str = "NoAccess";

impl Directory {
    /// Whether the privilege propagates below the path, or `None` if it is not held there.
    pub fn privilege(&self, id: &str, path: &str, privilege: &str) -> Option<bool> {
        if id == ROOT {
            return Some(true);
        }
        let Some((user, name)) = split_token_id(id) else {
            return self.granted(id, path, privilege);
        };
        let of_user = self.privilege(user, path, privilege)?;
        if !self.users.get(user)?.tokens.get(name)?.details.has("privsep") {
            return Some(of_user);
        }
        Some(self.granted(id, path, privilege)? && of_user)
    }

    fn granted(&self, id: &str, path: &str, privilege: &str) -> Option<bool> {
        let mut roles = self.roles_on(id, path);
        for pool in self.pools.get(path).into_iter().flatten() {
            let of_pool = self.roles_on(id, &format!("/pool/{pool}"));
            roles.extend(of_pool.into_iter().map(|(role, _)| (role, false)));
        }
        if roles.iter().any(|(role, _)| *role == NO_ACCESS) {
            return None;
        }
        let gives = |role: &str| self.roles.get(role).is_some_and(|it| it.contains(privilege));
        roles.into_iter().filter(|(role, _)| gives(role)).map(|(_, propagates)| propagates).max()
    }

    /// The deepest level that says anything replaces those above it.
    fn roles_on(&self, id: &str, path: &str) -> Vec<(&str, bool)> {
        let applies = |grant: &Grant| match grant.holder {
            Holder::Group => self.users.get(id).is_some_and(|it| it.groups.contains(&grant.id)),
            _ => grant.id == id,
        };
        let parents = path.rmatch_indices('/').map(|(end, _)| &path[..end.max(1)]);
        for level in [path].into_iter().chain(parents) {
            let grants = self.acl.get(level).into_iter().flatten();
            let mut grants = grants
                .filter(|(grant, propagates)| (**propagates || level == path) && applies(grant))
                .peekable();
            if let Some(holder) = grants.peek().map(|(grant, _)| grant.holder) {
                let winners = grants.take_while(|(grant, _)| grant.holder == holder);
                return winners.map(|(grant, on)| (grant.role.as_str(), *on)).collect();
            }
        }
        Vec::new()
    }
}

impl State {
    /// Lets roles on pools reach their present members. It is done as each request starts.
    pub fn note_pool_members(&mut self) {
        let directory = &mut self.access.directory;
        directory.pools.clear();
        // Roles from `/` reach a member without its pool, unless something deeper replaces them.
        if directory.acl.keys().all(|path| path == "/") {
            return;
        }
        let guests = self.guests.iter();
        let guests = guests.filter_map(|(id, it)| Some((format!("/vms/{id}"), it.pool.as_ref()?)));
        let storages = self.pools.iter().flat_map(|(id, pool)| {
            pool.storages.iter().map(move |storage| (format!("/storage/{storage}"), id))
        });
        for (path, pool) in guests.chain(storages) {
            directory.pools.entry(path).or_default().push(pool.clone());
        }
    }

    /// Lets roles on a pool reach the guest that a request is about to create or clone into it.
    pub fn note_future_member(&mut self, raw: &RawParams) {
        let vmid = raw.get("newid").or(raw.get("vmid")).and_then(|id| plain_text(id).parse().ok());
        let unused = vmid.filter(|vmid| self.guests.find(*vmid).is_none());
        if let Some((vmid, pool)) = unused.zip(raw.get("pool")) {
            self.access.directory.pools.insert(format!("/vms/{vmid}"), vec![plain_text(pool)]);
        }
    }
}
