//! Firewall, networks, pools, high availability, backups and access.

mod access;
mod backup;
mod firewall;
mod ha;
mod network;
mod pools;
mod sdn;
mod with_plugins;

use serde_json::Value;

use super::client::Pve;

impl Pve {
    #[track_caller]
    fn post(&self, path: &str, params: &str) -> Value {
        self.call("POST", path, params).data()
    }

    #[track_caller]
    fn put(&self, path: &str, params: &str) -> Value {
        self.call("PUT", path, params).data()
    }

    #[track_caller]
    fn delete(&self, path: &str, params: &str) {
        self.call("DELETE", path, params).data();
    }

    /// Each case is parameters, then ` => `, then the status and part of the message.
    #[track_caller]
    fn refuses(&self, method: &str, path: &str, cases: &[&str]) {
        for case in cases {
            let (params, expected) = case.split_once("=> ").unwrap();
            let (status, part) = expected.split_once(' ').unwrap();
            let reply = self.call(method, path, params.trim_end());
            let as_expected = reply.status.to_string() == status && reply.body.contains(part);
            assert!(as_expected, "{case}: {reply:?}");
        }
    }
}

/// Some members of an object, in this order. The names are between spaces.
fn members(object: &Value, names: &str) -> Value {
    names.split(' ').map(|name| object[name].clone()).collect()
}
