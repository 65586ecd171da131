//! VMs that the stack did not make: importing and adopting them.

use iac_core::backend::{Host, Reading, TerraformEntry};
use iac_core::{Context, Error, Result};

use super::apply;
use crate::api::GuestKind;
use crate::resources::guest::parse_import_id;
use crate::resources::omit;
use crate::{CloudInit, Connection, Hotplug, NicModel, Vm};

/// The id is the identity. The node is only where to look first, since the VM may have moved.
pub(super) async fn import(id: &str, api: &Connection, reading: &Reading) -> Result<Option<Vm>> {
    let (node, vmid) = parse_import_id(api, GuestKind::Vm, id).await?;
    let wanted = Vm { vm_id: Some(vmid), node, ..Vm::default() };
    Ok(apply::read(&wanted, api, reading).await?.map(without_defaults))
}

pub(super) async fn adopt(
    entry: TerraformEntry<'_>,
    api: &Connection,
    reading: &Reading,
) -> Result<Option<Vm>> {
    let vmid = entry.text("id")?.parse().ok().context("Terraform's `id` is not a VMID")?;
    let stored =
        |pointer| entry.attributes().pointer(pointer)?.as_str().filter(|it| !it.is_empty());
    // The provider may have stored the stars that Proxmox answers with.
    let password =
        stored("/initialization/0/user_account/0/password").filter(|it| *it != "**********");
    let cloud_init = password.map(|it| CloudInit { password: Some(it.into()), ..CloudInit::NONE });
    let known =
        Vm { vm_id: Some(vmid), node: entry.optional("node_name"), cloud_init, ..Vm::default() };
    let Some(vm) = apply::read(&known, api, reading).await? else { return Ok(None) };

    // Ids are reused, and the provider keeps no UUID. A name or a MAC address has to agree.
    let devices = entry.attributes()["network_device"].as_array().into_iter().flatten();
    let macs: Vec<&str> = devices.filter_map(|device| device["mac_address"].as_str()).collect();
    let shares_a_mac = vm
        .nics
        .iter()
        .filter_map(|nic| nic.mac.as_ref())
        .any(|mac| macs.iter().any(|stored| stored.eq_ignore_ascii_case(mac)));
    match entry.optional("name").filter(|name| *name != vm.name && !shares_a_mac) {
        Some(name) => Err(Error::new(format!(
            "Terraform knew VM {vmid} as {name:?}, but it is {:?} and has none of its MAC addresses",
            vm.name
        ))
        .with_detail("Its id may have been reused. Refresh Terraform's state, or remove the entry.")),
        None => Ok(Some(vm)),
    }
}

pub(super) fn host(vm: &Vm) -> Option<Host> {
    let fixed_ipv6 = vm.nics.iter().find_map(|nic| match nic.ipv6? {
        crate::Ipv6Config::Static(address) => Some(address.addr().into()),
        _ => None,
    });
    let address = vm.ipv4.map(Into::into).or(fixed_ipv6).or(vm.addresses.first().copied());
    let host = Host::new(&vm.name)
        .address(address)
        .tags(vm.tags.iter().flatten())
        .variable("proxmox_node", vm.node_name())
        .variable("proxmox_vmid", vm.vm_id);
    let user = vm.cloud_init.as_ref().and_then(|settings| settings.user.as_deref());
    let host = user.into_iter().fold(host, |host, user| host.variable("ansible_user", user));
    (vm.template != Some(true)).then_some(host)
}

/// The VM as one would declare it.
fn without_defaults(mut vm: Vm) -> Vm {
    omit(&mut vm.started, vm.template != Some(true));
    for flag in [&mut vm.on_boot, &mut vm.template, &mut vm.protection, &mut vm.agent, &mut vm.numa]
    {
        omit(flag, false);
    }
    omit(&mut vm.tags, Vec::new());
    omit(&mut vm.boot_order, Vec::new());
    omit(&mut vm.hotplug, vec![Hotplug::Network, Hotplug::Disk, Hotplug::Usb]);
    for disk in &mut vm.disks {
        [&mut disk.discard, &mut disk.ssd, &mut disk.iothread]
            .into_iter()
            .for_each(|it| omit(it, false));
        omit(&mut disk.backup, true);
        // Sizes are read rounded down, and none can be declared as 0.
        omit(&mut disk.size, iac_core::GiB(0));
    }
    for nic in &mut vm.nics {
        omit(&mut nic.firewall, false);
        omit(&mut nic.model, NicModel::Virtio);
    }
    for device in &mut vm.pci_devices {
        omit(&mut device.pcie, false);
        omit(&mut device.primary_gpu, false);
        omit(&mut device.rom_bar, true);
    }
    vm.usb_devices.iter_mut().for_each(|device| omit(&mut device.usb3, false));
    if let Some(settings) = &mut vm.cloud_init {
        omit(&mut settings.ssh_keys, Vec::new());
        omit(&mut settings.dns_servers, Vec::new());
        omit(&mut settings.upgrade, true);
        settings.iso_datastore = None;
    }
    vm
}
