//! The NoCloud ISO that carries a VM's custom cloud-init data. Nothing here does I/O.
//!
//! A guest reads only one `cidata` volume, so the ISO takes the place of Proxmox's own drive and
//! also holds what that would: the host name, the login and the addresses.

mod documents;
mod iso;

pub(crate) use documents::cloud_config;
use iac_core::Result;
use iac_core::backend::FromText;
use sha2::{Digest, Sha256};

use crate::{CloudInit, Vm, VolumeId};

const PREFIX: &str = "iac-cidata-";

impl Vm {
    pub(super) fn has_custom_data(&self) -> bool {
        self.cloud_init.as_ref().is_some_and(
            |CloudInit { user_data, network_data, vendor_data, .. }| {
                user_data.is_some() || network_data.is_some() || vendor_data.is_some()
            },
        )
    }
}

/// The ISO for `vm`, whose NICs have their MAC addresses. The same VM gives the same bytes.
pub(super) fn build(vm: &Vm) -> Result<Vec<u8>> {
    iso::write("cidata", &documents::of(vm)?)
}

/// `iac-cidata-VMID-OWNER-SETTINGS-TOKEN.iso`. Nothing secret goes into the name, which is public.
pub(super) fn volume(vm: &Vm, datastore: &str, token: &str) -> Result<VolumeId> {
    let (vmid, settings, token) = (vm.vm_id.unwrap_or_default(), fingerprint(vm), short(token));
    let name = format!("{PREFIX}{vmid}-{}-{settings}-{token}.iso", short(&vm.uuid));
    VolumeId::from_text(&format!("{datastore}:iso/{name}"))
}

/// The VMID, the owner and the settings in the name of an ISO of this sort.
fn parse(volume: &str) -> Option<(u32, &str, &str)> {
    let name = volume.split_once(":iso/")?.1.strip_prefix(PREFIX)?.strip_suffix(".iso")?;
    match name.split('-').collect::<Vec<_>>()[..] {
        [vmid, owner, settings, _] => Some((vmid.parse().ok()?, owner, settings)),
        _ => None,
    }
}

/// Whether `volume` was made for any VM.
pub(crate) fn is_seed(volume: &str) -> bool {
    parse(volume).is_some()
}

/// Whether it was made for this VM. A later VM may have its id, and a restored copy its UUID.
pub(super) fn belongs_to(volume: &str, vmid: Option<u32>, uuid: &str) -> bool {
    parse(volume).is_some_and(|(id, owner, _)| Some(id) == vmid && owner == short(uuid))
}

/// Whether it was made from the settings that `vm` has now.
pub(super) fn is_current(volume: &VolumeId, vm: &Vm) -> bool {
    parse(volume.as_str()).is_some_and(|(.., settings)| settings == fingerprint(vm))
}

/// Covers what Proxmox reports, so a read can tell an ISO that an edit has left behind.
fn fingerprint(vm: &Vm) -> String {
    let login = documents::login(vm.cloud_init.as_ref(), None);
    let mut settings = serde_json::json!([vm.name, login, documents::network(vm)]);
    settings.sort_all_objects();
    short(&settings.to_string())
}

fn short(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..6])
}
