//! Creating a VM, making it a template and destroying it.

use super::State;
use super::drive::Drive;
use super::guest::{Guest, Options, pinned_machine, print_boot_order};
use super::stamps::{new_uuid, unix_time};
use crate::pve::wire::error::{Result, fail};
use crate::pve::wire::options::{self, is_drive};

impl State {
    pub(super) fn check_id_unused(&self, vmid: u32) -> Result<()> {
        match self.guests.find(vmid) {
            Some(guest) => {
                fail!("{} {vmid} already exists on node '{}'", guest.label(), guest.node)
            }
            None => Ok(()),
        }
    }

    /// Claims an id with a config that holds nothing but its lock.
    pub fn reserve(&mut self, node: &str, vmid: u32) -> Result<()> {
        self.check_id_unused(vmid)
            .map_err(|why| why.prefixed(format!("unable to create VM {vmid} - ")))?;
        self.guests.insert(vmid, Guest::locked(node, "create"));
        Ok(())
    }

    /// Fills in a reserved VM. After an error the caller must [`discard`](Self::discard) it.
    pub fn build(&mut self, node: &str, vmid: u32, wanted: &Options) -> Result<()> {
        let guest = self.guests.on_mut(node, vmid)?;
        guest.options.clear();
        for (name, value) in wanted.iter().filter(|(name, _)| !is_drive(name)) {
            guest
                .options
                .extend(options::as_stored(name, value).map(|value| (name.clone(), value)));
        }
        for (slot, value) in wanted.iter().filter(|(name, _)| is_drive(name)) {
            let mut drive = Drive::parse(slot, value);
            self.provide_volume(node, vmid, &mut drive)?;
            self.guests.on_mut(node, vmid)?.set(slot, drive.print());
        }
        let guest = self.guests.on_mut(node, vmid)?;
        add_generated_options(guest);
        if guest.is_template() {
            self.make_template(node, vmid)?;
        }
        Ok(())
    }

    /// Removes a VM and its volumes, whatever state it is in.
    pub fn discard(&mut self, vmid: u32) {
        let Some(guest) = self.guests.find(vmid) else { return };
        let own = |drive: &Drive| self.storage.owner(&drive.file) == Some(vmid);
        let volumes: Vec<_> = guest.all_drives().filter(own).collect();
        for drive in volumes {
            self.storage.free(&guest.node, &drive.file);
        }
        self.guests.remove(vmid);
        self.forget_guest(vmid);
    }

    pub fn check_template(&self, node: &str, vmid: u32) -> Result<()> {
        let guest = self.guests.on(node, vmid)?;
        guest.check_unlocked()?;
        if guest.get("parent").is_some() {
            fail!("unable to create template, because VM contains snapshots");
        }
        if guest.is_template() {
            fail!("you can't convert a template to a template");
        }
        if guest.is_running() {
            fail!("you can't convert a VM to template if VM is running");
        }
        Ok(())
    }

    pub fn make_template(&mut self, node: &str, vmid: u32) -> Result<()> {
        let guest = self.guests.on_mut(node, vmid)?;
        guest.set("template", "1");
        for mut drive in guest.drives() {
            if !drive.is_cdrom() && self.storage.owner(&drive.file) == Some(vmid) {
                drive.file = self.storage.make_base(node, &drive.file)?;
                guest.set(&drive.slot, drive.print());
            }
        }
        Ok(())
    }

    /// The checks made before the task starts. Its worker adds the lock and linked clones.
    pub fn check_destroy(&self, node: &str, vmid: u32) -> Result<()> {
        let guest = self.guests.on(node, vmid)?;
        guest.check_unprotected(&format!("can't remove VM {vmid}"))?;
        if guest.is_running() {
            fail!("VM {vmid} is running - destroy failed");
        }
        Ok(())
    }

    pub fn destroy(&mut self, node: &str, vmid: u32, unreferenced_too: bool) -> Result<()> {
        for Drive { file, .. } in self.guests.on(node, vmid)?.all_drives() {
            if self.storage.has_linked_clones(node, &file) {
                fail!("base volume '{file}' is still in use by linked cloned");
            }
        }
        self.discard(vmid);
        if unreferenced_too {
            let datastores = self.storage.datastores.iter();
            let left: Vec<_> =
                datastores.flat_map(|it| self.storage.owned_by(node, &it.name, vmid)).collect();
            for volid in left {
                self.storage.free(node, &volid);
            }
        }
        Ok(())
    }
}

fn add_generated_options(guest: &mut Guest) {
    let drives = guest.drives();
    let is_disk =
        |drive: &&Drive| !drive.is_cdrom() && !matches!(&*drive.slot, "efidisk0" | "tpmstate0");
    let firsts = [drives.iter().find(is_disk), drives.iter().find(|drive| drive.is_cdrom())];
    let first_nic = guest.nics().map(|(index, _)| index).min().map(|index| format!("net{index}"));
    let boot: Vec<_> =
        firsts.into_iter().flatten().map(|drive| drive.slot.clone()).chain(first_nic).collect();

    let generated = [
        ("boot", print_boot_order(&boot)),
        ("smbios1", format!("uuid={}", new_uuid())),
        ("vmgenid", new_uuid()),
        ("meta", format!("creation-qemu=10.1.2,ctime={}", unix_time())),
    ];
    for (name, value) in generated {
        guest.options.entry(name.into()).or_insert(value);
    }
    if let Some(machine) = pinned_machine(guest.get("ostype"), guest.get("machine")) {
        guest.set("machine", machine);
    }
}
