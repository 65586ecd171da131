//! Containers that the stack did not make: importing and adopting them.

use iac_core::backend::{Host, Reading, TerraformEntry};
use iac_core::{Context, Error, GiB, Result};

use super::config::DEFAULT_MEMORY;
use super::{KIND, apply};
use crate::resources::guest::parse_import_id;
use crate::resources::omit;
use crate::{Connection, Container, Features, Ipv6Config};

pub(super) async fn import(
    id: &str,
    api: &Connection,
    reading: &Reading,
) -> Result<Option<Container>> {
    let (node, vmid) = parse_import_id(api, KIND, id).await?;
    let wanted = Container { vm_id: Some(vmid), node, ..Container::default() };
    Ok(apply::read(&wanted, api, reading).await?.map(without_defaults))
}

pub(super) async fn adopt(
    entry: TerraformEntry<'_>,
    api: &Connection,
    reading: &Reading,
) -> Result<Option<Container>> {
    let vmid = entry.text("id")?.parse().ok().context("Terraform's `id` is not a VMID")?;
    let wanted =
        Container { vm_id: Some(vmid), node: entry.optional("node_name"), ..Container::default() };
    let Some(present) = apply::read(&wanted, api, reading).await? else { return Ok(None) };

    let nics = entry.attributes()["network_interface"].as_array().into_iter().flatten();
    let macs: Vec<&str> = nics.filter_map(|nic| nic["mac_address"].as_str()).collect();
    let name = entry.attributes()["initialization"][0]["hostname"].as_str().unwrap_or_default();
    if name.is_empty() || apply::is_same_container(&present, name, &macs) {
        return Ok(Some(present));
    }
    let problem = format!(
        "Terraform knew container {vmid} as {name:?}, but it is {:?} and has none of its MAC addresses",
        present.name
    );
    let advice = "Its id may have been reused. Refresh Terraform's state, or remove the entry.";
    Err(Error::new(problem).with_detail(advice))
}

pub(super) fn host(container: &Container) -> Option<Host> {
    let fixed_ipv6 = container.nics.iter().find_map(|nic| match nic.ipv6? {
        Ipv6Config::Static(address) => Some(address.addr().into()),
        _ => None,
    });
    let reported = container.addresses.first().copied();
    let host = Host::new(&container.name)
        .address(container.ipv4.map(Into::into).or(fixed_ipv6).or(reported))
        .tags(container.tags.iter().flatten())
        .variable("proxmox_node", container.node_name())
        .variable("proxmox_vmid", container.vm_id);
    // Proxmox gives the password and the keys to root.
    let has_login =
        container.password.is_some() || container.ssh_keys.iter().flatten().next().is_some();
    let host = if has_login { host.variable("ansible_user", "root") } else { host };
    (container.template != Some(true)).then_some(host)
}

/// The container as one would declare it.
fn without_defaults(mut it: Container) -> Container {
    omit(&mut it.started, it.template != Some(true));
    omit(&mut it.unprivileged, true);
    [&mut it.on_boot, &mut it.template, &mut it.protection]
        .into_iter()
        .for_each(|it| omit(it, false));
    [&mut it.memory, &mut it.swap].into_iter().for_each(|it| omit(it, DEFAULT_MEMORY));
    omit(&mut it.tags, Vec::new());
    omit(&mut it.dns_servers, Vec::new());
    // Sizes are read rounded down, and none can be declared as 0.
    omit(&mut it.disk_size, GiB(0));
    for mount in &mut it.mount_points {
        omit(&mut mount.size, GiB(0));
        omit(&mut mount.read_only, false);
        omit(&mut mount.backup, false);
    }
    for nic in &mut it.nics {
        omit(&mut nic.firewall, false);
        omit(&mut nic.name, format!("eth{}", nic.index.unwrap_or(0)));
    }
    if let Some(Features { nesting, keyctl, fuse, mknod, mount }) = &mut it.features {
        [nesting, keyctl, fuse, mknod].into_iter().for_each(|it| omit(it, false));
        omit(mount, Vec::new());
    }
    omit(&mut it.features, Features::default());
    it
}
