//! Software-defined networks.

mod class;
pub mod commit;
pub mod controllers;
pub mod status;
pub mod subnets;
pub mod vnets;
pub mod zones;

use std::net::IpAddr;

use super::editing::edit;
use crate::pve::api::route::Call;
use crate::pve::model::site::sdn::{Files, Sdn};
use crate::pve::wire::error::{Result, fail};
use crate::pve::wire::schema::{Field, Kind, flag, optional};

const LOCK_TOKEN: Field = optional("lock-token", Kind::Text);
const VIEWS: &[Field] = &[flag("pending"), flag("running")];
const IP: Kind = Kind::Format(
    |text| text.parse::<IpAddr>().is_ok(),
    "value does not look like a valid IP address",
);
const AUDIT: &[&str] = &["SDN.Audit", "SDN.Allocate"];
const ALLOCATE: &[&str] = &["SDN.Allocate"];

impl Sdn {
    /// While nobody holds the lock, any token passes.
    fn check_lock(&self, call: &Call, failure: &str) -> Result<()> {
        match self.lock.as_deref() {
            Some(token) if call.params.get("lock-token") != Some(token) => {
                fail!("{failure}: invalid lock token provided!")
            }
            _ => Ok(()),
        }
    }

    fn stage(
        &mut self,
        call: &Call,
        failure: &str,
        change: impl FnOnce(&mut Files) -> Result<()>,
    ) -> Result<()> {
        self.check_lock(call, failure)?;
        edit(&mut self.staged, failure, change)
    }
}
