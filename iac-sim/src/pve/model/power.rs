//! Starting and stopping a guest, which is also when pending changes take effect.

use std::time::Instant;

use super::guest::{Guest, Process};
use super::{NODE_CPUS, State};
use crate::pve::wire::error::{Result, fail};
use crate::pve::wire::options;

impl State {
    pub fn start(&mut self, node: &str, vmid: u32) -> Result<()> {
        let guest = self.guests.on(node, vmid)?;
        if guest.is_container {
            return self.start_container(node, vmid);
        }
        if guest.is_template() {
            fail!("you can't start a vm if it's a template");
        }
        if guest.is_running() {
            fail!("VM {vmid} already running");
        }
        self.apply_pending(node, vmid)?;
        self.check_can_run(node, self.guests.on(node, vmid)?)?;

        let guest = self.guests.on_mut(node, vmid)?;
        guest.cloud_init_drive = guest.cloud_init_settings();
        guest.process =
            Some(Process { since: Instant::now(), cloud_init: guest.cloud_init_drive.clone() });
        guest.starts += 1;
        Ok(())
    }

    pub fn stop(&mut self, node: &str, vmid: u32) -> Result<()> {
        let guest = self.guests.on_mut(node, vmid)?;
        match guest.process.take() {
            Some(_) if guest.is_container => {
                self.apply_container_pending(node, vmid, |_| true).map(drop)
            }
            Some(_) => self.apply_pending(node, vmid),
            None => Ok(()),
        }
    }

    pub fn reboot(&mut self, node: &str, vmid: u32) -> Result<()> {
        self.stop(node, vmid)?;
        self.start(node, vmid)?;
        self.guests.on_mut(node, vmid)?.reboots += 1;
        Ok(())
    }

    pub fn rebuild_cloud_init(&mut self, node: &str, vmid: u32) -> Result<()> {
        self.check_snippets(node, self.guests.on(node, vmid)?)?;
        let guest = self.guests.on_mut(node, vmid)?;
        guest.cloud_init_drive = guest.cloud_init_settings();
        Ok(())
    }

    fn check_can_run(&self, node: &str, guest: &Guest) -> Result<()> {
        for drive in guest.drives().iter().filter(|drive| drive.storage().is_some()) {
            self.storage.get(node, &drive.file)?;
        }
        self.check_snippets(node, guest)?;
        if guest.most_cpus() > NODE_CPUS {
            fail!("MAX {NODE_CPUS} vcpus allowed per VM on this node");
        }
        self.check_memory(guest)?;
        self.check_host_devices(guest)?;
        guest.nics().try_for_each(|(_, nic)| self.check_bridge(node, nic))
    }

    fn check_snippets(&self, node: &str, guest: &Guest) -> Result<()> {
        let Some(custom) = guest.cloud_init_settings().remove("cicustom") else { return Ok(()) };
        let files = options::properties("cicustom", &custom);
        for volid in files.0.values() {
            if self.storage.parse(volid)?.content != "snippets" {
                fail!("{volid} is not in the snippets directory");
            }
            self.storage.get(node, volid)?;
        }
        Ok(())
    }
}
