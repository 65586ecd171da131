//! Who may change which option of a container.

use crate::pve::model::State;
use crate::pve::model::access::ROOT;
use crate::pve::model::drive::Drive;
use crate::pve::model::guest::Options;
use crate::pve::wire::container::properties;
use crate::pve::wire::error::{ApiError, Result};
use crate::pve::wire::schema::family;

impl State {
    /// `new` is `None` for a removal.
    pub(super) fn check_may_change_container(
        &self,
        (user, vmid): (&str, u32),
        current: &Options,
        name: &str,
        new: Option<&str>,
    ) -> Result<()> {
        if user == ROOT {
            return Ok(());
        }
        let require = |privilege| self.access.require(user, &format!("/vms/{vmid}"), &[privilege]);
        let old = current.get(name).map(String::as_str);
        match family(name) {
            "cores" | "cpuunits" | "cpulimit" => require("VM.Config.CPU"),
            "memory" | "swap" => require("VM.Config.Memory"),
            "nameserver" | "searchdomain" | "hostname" => require("VM.Config.Network"),
            "net" => {
                require("VM.Config.Network")?;
                old.into_iter().chain(new).try_for_each(|nic| self.check_may_use_bridge(user, nic))
            }
            "rootfs" | "mp" => {
                require("VM.Config.Disk")?;
                let Some(mount) = new.map(|value| Drive::parse(name, value)) else { return Ok(()) };
                match (mount.host_mount_type(), mount.allocates_on()) {
                    (Some(kind), _) => only_root(&format!("mount point type {kind}")),
                    (None, Some(storage)) => self.access.require_space(user, storage),
                    (None, None) => Ok(()),
                }
            }
            "features" if current.get("unprivileged").is_none_or(|flag| flag != "1") => {
                only_root("changing feature flags for privileged container")
            }
            "features" => {
                let [mut old, mut new] =
                    [old, new].map(|value| properties(name, value.unwrap_or_default()));
                let nesting_changes = old.remove("nesting") != new.remove("nesting");
                match () {
                    // Even a flag that goes from unset to 0.
                    () if old != new => only_root("changing feature flags (except nesting)"),
                    () if nesting_changes => require("VM.Allocate"),
                    () => Ok(()),
                }
            }
            "dev" => only_root("configuring device passthrough"),
            "hookscript" => only_root("changing the hookscript"),
            _ => require("VM.Config.Options"),
        }
    }
}

fn only_root(what: &str) -> Result<()> {
    Err(ApiError::new(
        403,
        format!("Permission check failed ({what} is only allowed for root@pam)"),
    ))
}
