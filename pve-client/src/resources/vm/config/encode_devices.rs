//! The options of a VM's drives and NICs.

use iac_core::{Context, Result};

use super::decode::{Drive, drives, nic_properties};
use super::{CLOUD_INIT_SLOTS, EFI_DISK, Edit, TPM, Transition, Wish, edited};
use crate::api::{Params, PropertyString};
use crate::{Cdrom, Disk, Ipv4Config, Ipv6Config, Nic, TpmVersion, Vm};

pub(super) fn encode(vm: &Transition<'_, Vm>, edit: &mut Edit<'_>, earlier: &Params) -> Result<()> {
    if let Some(before) = vm.before.filter(|_| vm.resets) {
        let kept = vm.after.devices();
        for removed in before.devices().into_iter().filter(|device| !kept.contains(device)) {
            if let Some(index) = removed.strip_prefix("net") {
                edit.option(&format!("ipconfig{index}"), Wish::Clear);
            }
            edit.option(&removed, Wish::Clear);
        }
    }
    for after in &vm.after.disks {
        let before = vm.before.and_then(|vm| vm.disk(&after.slot));
        disk(&vm.part(before, after), edit, earlier)?;
    }
    for after in &vm.after.cdroms {
        let before = vm.before.and_then(|vm| vm.cdrom(&after.slot));
        cdrom(&vm.part(before, after), edit)?;
    }
    for after in &vm.after.nics {
        let before = vm.before.and_then(|vm| vm.nic(after.index));
        nic(&vm.part(before, after), edit)?;
    }
    if let Some(efi_disk) = vm.after.efi_disk.as_ref().filter(|_| !edit.has(EFI_DISK)) {
        let keys = efi_disk.pre_enrolled_keys.unwrap_or(false);
        let volume = allocate(edit, &efi_disk.datastore, "1")?;
        edit.set.set(EFI_DISK, volume.with("efitype", "4m")?.with("pre-enrolled-keys", keys)?);
    }
    if let Some(tpm) = vm.after.tpm.as_ref().filter(|_| !edit.has(TPM)) {
        let volume = allocate(edit, &tpm.datastore, "1")?;
        edit.set.set(TPM, volume.with("version", tpm.version.unwrap_or(TpmVersion::V2_0))?);
    }
    cloud_init_drive(vm, edit)
}

impl Vm {
    /// The keys of its options that stand for a declared sort of device.
    pub(in super::super) fn devices(&self) -> Vec<String> {
        let disks = self.disks.iter().map(|disk| disk.slot.clone());
        let cdroms = self.cdroms.iter().map(|cdrom| cdrom.slot.clone());
        let nics = self.nics.iter().filter_map(|nic| Some(format!("net{}", nic.index?)));
        let efi_disk = self.efi_disk.iter().map(|_| EFI_DISK.to_owned());
        let tpm = self.tpm.iter().map(|_| TPM.to_owned());
        disks.chain(cdroms).chain(nics).chain(efi_disk).chain(tpm).collect()
    }

    pub(in super::super) fn disk(&self, slot: &str) -> Option<&Disk> {
        self.disks.iter().find(|disk| disk.slot == slot)
    }

    pub(in super::super) fn cdrom(&self, slot: &str) -> Option<&Cdrom> {
        self.cdroms.iter().find(|cdrom| cdrom.slot == slot)
    }

    pub(in super::super) fn nic(&self, index: Option<usize>) -> Option<&Nic> {
        self.nics.iter().find(|nic| nic.index == index)
    }
}

fn allocate(edit: &mut Edit<'_>, datastore: &str, what: &str) -> Result<PropertyString> {
    edit.datastores.push(datastore.to_owned());
    Ok(PropertyString::new(Some("file")).with("file", format!("{datastore}:{what}"))?)
}

fn disk(disk: &Transition<'_, Disk>, edit: &mut Edit<'_>, earlier: &Params) -> Result<()> {
    let slot = disk.after.slot.as_str();
    let discard = match disk.flag(false, |disk| disk.discard) {
        Wish::Set(_) => Wish::Set("on".to_owned()),
        wish => wish,
    };
    let wishes = [
        ("cache", disk.wish(|disk| disk.cache)),
        ("discard", discard),
        ("ssd", disk.flag(false, |disk| disk.ssd)),
        ("iothread", disk.flag(false, |disk| disk.iothread)),
        ("backup", disk.flag(true, |disk| disk.backup)),
    ];
    let parse = |text| PropertyString::parse(text, Some("file"));
    let Some(existing) = edit.options.get(slot) else {
        // One that has been removed by hand since the plan is not made again, empty, unreviewed.
        if disk.before.is_none() {
            let volume = new_volume(disk.after, edit)?;
            edit.set.set(slot, edited(volume, wishes)?);
        }
        return Ok(());
    };
    // What was pending before a move or a resize still holds, but on the volume as it now is.
    let mut base = parse(earlier.get(slot).unwrap_or(existing))?;
    let present = parse(existing)?;
    for key in ["file", "size", "format"] {
        match present.get(key) {
            Some(value) => base.set(key, value)?,
            None => drop(base.remove(key)),
        }
    }
    edit.replace(slot, &present, edited(base, wishes)?);
    Ok(())
}

fn new_volume(disk: &Disk, edit: &mut Edit<'_>) -> Result<PropertyString> {
    let lacks = |what| format!("the new disk {} needs {what}", disk.slot);
    let datastore = disk.datastore.as_deref().context(lacks("a datastore"))?;
    let mut volume = match &disk.import_from {
        Some(image) => allocate(edit, datastore, "0")?.with("import-from", image.as_str())?,
        None => allocate(edit, datastore, &disk.size.context(lacks("a size"))?.0.to_string())?,
    };
    if let Some(format) = disk.format {
        volume.set("format", format)?;
    }
    Ok(volume)
}

fn cdrom(cdrom: &Transition<'_, Cdrom>, edit: &mut Edit<'_>) -> Result<()> {
    let file = match cdrom.wish(|cdrom| Some(cdrom.iso.as_ref()?.as_str())) {
        Wish::Keep if cdrom.before.is_some() => return Ok(()),
        Wish::Set(iso) => iso,
        _ => "none".to_owned(),
    };
    let slot = cdrom.after.slot.as_str();
    if Drive::read(edit.options, slot).volume().is_some_and(|volume| volume.as_str() == file) {
        return Ok(());
    }
    let wishes = [
        ("file", Wish::Set(file)),
        ("media", Wish::Set("cdrom".to_owned())),
        ("size", Wish::Clear),
    ];
    Ok(edit.properties(slot, Some("file"), wishes)?)
}

fn nic(nic: &Transition<'_, Nic>, edit: &mut Edit<'_>) -> Result<()> {
    let index = nic.after.index.context("a NIC has no index")?;
    let key = format!("net{index}");
    let wishes = [
        ("model", nic.wish(|nic| nic.model).or_keep()),
        ("macaddr", nic.wish(|nic| nic.mac.as_ref()).or_keep()),
        ("bridge", nic.wish(|nic| Some(&nic.bridge))),
        ("tag", nic.wish(|nic| nic.vlan)),
        ("mtu", nic.wish(|nic| nic.mtu)),
        ("firewall", nic.flag(false, |nic| nic.firewall)),
    ];
    match edit.options.get(&key).map(nic_properties).transpose()? {
        Some(card) => edit.replace(&key, &card, edited(card.clone(), wishes)?),
        None if nic.before.is_none() => {
            edit.set.set(key, edited(nic_properties("model=virtio")?, wishes)?);
        }
        None => return Ok(()),
    }
    // Proxmox discards an entry that has a gateway beside `dhcp`, as a clone's could inherit.
    let is_automatic4 = nic.after.ipv4.is_some_and(|it| !matches!(it, Ipv4Config::Static(_)));
    let is_automatic6 = nic.after.ipv6.is_some_and(|it| !matches!(it, Ipv6Config::Static(_)));
    let gateway = |is_automatic, wish| if is_automatic { Wish::Clear } else { wish };
    let addresses = [
        ("ip", nic.wish(|nic| nic.ipv4.map(String::from))),
        ("gw", gateway(is_automatic4, nic.wish(|nic| Some(nic.gateway?.to_string())))),
        ("ip6", nic.wish(|nic| nic.ipv6.map(String::from))),
        ("gw6", gateway(is_automatic6, nic.wish(|nic| Some(nic.gateway6?.to_string())))),
    ];
    Ok(edit.properties(&format!("ipconfig{index}"), None, addresses)?)
}

/// Adds the drive if it is needed and missing. A plan leaves its place open only for a clone.
fn cloud_init_drive(vm: &Transition<'_, Vm>, edit: &mut Edit<'_>) -> Result<()> {
    let (after, existing) = (vm.after, drives(edit.options));
    let is_needed = after.cloud_init_datastore.is_some()
        || (!vm.resets && (after.cloud_init_slot.is_some() || after.uses_cloud_init()));
    if !is_needed
        || after.has_custom_data()
        || existing.iter().any(|it| it.is_cloud_init() || it.is_seed())
    {
        return Ok(());
    }
    let datastore = (after.cloud_init_datastore.clone())
        .or_else(|| after.disks.iter().find_map(|disk| disk.datastore.clone()))
        .or_else(|| existing.iter().filter(|drive| drive.is_disk()).find_map(Drive::datastore))
        .context("cloud-init needs a datastore for its drive: set `cloud_init_datastore`")?;
    let slot = cloud_init_slot(after, edit.options)?;
    let volume = allocate(edit, &datastore, "cloudinit")?;
    edit.set.set(slot, volume);
    Ok(())
}

/// Where the cloud-init medium of `vm` goes, among the drives that `options` have.
pub(crate) fn cloud_init_slot(vm: &Vm, options: &Params) -> Result<String> {
    let declared = vm.devices();
    let is_free =
        |slot: &&str| options.get(slot).is_none() && !declared.iter().any(|it| it == slot);
    let is_reusable = |slot| {
        let drive = Drive::read(options, slot);
        drive.is_empty() || drive.is_seed()
    };
    let slot = match vm.cloud_init_slot.as_deref() {
        Some(slot) => Some(slot).filter(|slot| is_free(slot) || is_reusable(slot)),
        None => CLOUD_INIT_SLOTS.into_iter().find(is_free),
    };
    slot.map(str::to_owned)
        .context("the slot for the cloud-init drive is taken: set `cloud_init_slot`")
}
