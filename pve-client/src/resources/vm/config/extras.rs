//! The numbered devices other than drives and NICs, and the options without a field, both ways.

use iac_core::{Context, MiB, Result};

use super::lenient::{number, properties};
use super::{Edit, Transition, Wish, options};
use crate::api::{Params, PropertyString};
use crate::{NumaNode, NumaPolicy, PciDevice, SerialPort, UsbDevice, Vm, VmOption};

/// A device whose option is a stem and a number, such as `usb0`.
pub(crate) trait Numbered: Sized {
    const STEM: &'static str;
    const SLOTS: usize;

    fn index(&self) -> Option<usize>;
    fn decode(options: &Params, key: &str, index: usize) -> Self;
    fn encode(device: &Transition<'_, Self>, key: &str, edit: &mut Edit<'_>) -> Result<()>;

    fn key(&self) -> Option<String> {
        Some(format!("{}{}", Self::STEM, self.index()?))
    }
}

pub(super) fn decode_all<D: Numbered>(options: &Params) -> Vec<D> {
    let keys = (0..D::SLOTS).map(|index| (format!("{}{index}", D::STEM), index));
    let present = keys.filter(|(key, _)| options.get(key).is_some());
    present.map(|(key, index)| D::decode(options, &key, index)).collect()
}

pub(super) fn decode_options(all: &Params) -> Vec<VmOption> {
    let free = all.iter().filter(|(name, _)| options::is_free(name));
    free.map(|(name, value)| VmOption { name: name.into(), value: value.into() }).collect()
}

pub(super) fn encode(vm: &Transition<'_, Vm>, edit: &mut Edit<'_>) -> Result<()> {
    encode_all(vm, |vm| &vm.serial_ports, edit)?;
    encode_all(vm, |vm| &vm.numa_nodes, edit)?;
    encode_all(vm, |vm| &vm.pci_devices, edit)?;
    encode_all(vm, |vm| &vm.usb_devices, edit)?;
    let all = vm.before.into_iter().chain([vm.after]).flat_map(|vm| &vm.options);
    for VmOption { name, .. } in all {
        edit.option(name, vm.wish(|vm| vm.option(name)));
    }
    Ok(())
}

fn encode_all<D: Numbered>(
    vm: &Transition<'_, Vm>,
    list: fn(&Vm) -> &Vec<D>,
    edit: &mut Edit<'_>,
) -> Result<()> {
    let before = vm.before.map(list).map_or(&[][..], Vec::as_slice);
    for removed in before.iter().filter(|_| vm.resets) {
        if list(vm.after).iter().all(|kept| kept.index() != removed.index()) {
            edit.option(&removed.key().unwrap_or_default(), Wish::Clear);
        }
    }
    for after in list(vm.after) {
        let key = after.key().context("a device has no index")?;
        let before = before.iter().find(|before| before.index() == after.index());
        // A declared device replaces the one that a clone inherits, whose source may be another.
        D::encode(&Transition { before, after, resets: true }, &key, edit)?;
    }
    Ok(())
}

impl Vm {
    pub(in super::super) fn option(&self, name: &str) -> Option<&String> {
        self.options.iter().find(|option| option.name == name).map(|option| &option.value)
    }
}

fn text(properties: &PropertyString, key: &str) -> Option<String> {
    properties.get(key).map(str::to_owned)
}

impl Numbered for SerialPort {
    const STEM: &'static str = "serial";
    const SLOTS: usize = 4;

    fn index(&self) -> Option<usize> {
        self.index
    }

    fn decode(options: &Params, key: &str, index: usize) -> Self {
        Self { index: Some(index), device: options.get(key).unwrap_or_default().to_owned() }
    }

    fn encode(port: &Transition<'_, Self>, key: &str, edit: &mut Edit<'_>) -> Result<()> {
        edit.option(key, port.wish(|port| Some(&port.device)));
        Ok(())
    }
}

impl Numbered for NumaNode {
    const STEM: &'static str = "numa";
    const SLOTS: usize = 8;

    fn index(&self) -> Option<usize> {
        self.index
    }

    fn decode(options: &Params, key: &str, index: usize) -> Self {
        let node = properties(options, key, None);
        Self {
            index: Some(index),
            cpus: text(&node, "cpus").unwrap_or_default(),
            memory: number(node.get("memory")).map(MiB),
            host_nodes: text(&node, "hostnodes"),
            policy: node.get("policy").and_then(NumaPolicy::parse),
        }
    }

    fn encode(node: &Transition<'_, Self>, key: &str, edit: &mut Edit<'_>) -> Result<()> {
        let wishes = [
            ("cpus", node.wish(|it| Some(&it.cpus))),
            ("memory", node.wish(|it| Some(it.memory?.0))),
            ("hostnodes", node.wish(|it| it.host_nodes.as_ref())),
            ("policy", node.wish(|it| it.policy)),
        ];
        Ok(edit.properties(key, None, wishes)?)
    }
}

/// A device has one source, so the declared one drives out the other, whoever set that.
fn sources<D>(
    device: &Transition<'_, D>,
    get: fn(&D) -> (&Option<String>, &Option<String>),
) -> (Wish, Wish) {
    match (device.wish(|it| get(it).0.as_ref()), device.wish(|it| get(it).1.as_ref())) {
        (mapping @ Wish::Set(_), _) => (mapping, Wish::Clear),
        (_, host @ Wish::Set(_)) => (Wish::Clear, host),
        wishes => wishes,
    }
}

impl Numbered for PciDevice {
    const STEM: &'static str = "hostpci";
    const SLOTS: usize = 16;

    fn index(&self) -> Option<usize> {
        self.index
    }

    fn decode(options: &Params, key: &str, index: usize) -> Self {
        let device = properties(options, key, Some("host"));
        Self {
            index: Some(index),
            mapping: text(&device, "mapping"),
            host: text(&device, "host"),
            pcie: Some(device.flag("pcie").unwrap_or(false)),
            rom_bar: Some(device.flag("rombar").unwrap_or(true)),
            primary_gpu: Some(device.flag("x-vga").unwrap_or(false)),
            mdev: text(&device, "mdev"),
        }
    }

    fn encode(device: &Transition<'_, Self>, key: &str, edit: &mut Edit<'_>) -> Result<()> {
        let (mapping, host) = sources(device, |it| (&it.mapping, &it.host));
        let wishes = [
            ("mapping", mapping),
            ("host", host),
            ("pcie", device.flag(false, |it| it.pcie)),
            ("rombar", device.flag(true, |it| it.rom_bar)),
            ("x-vga", device.flag(false, |it| it.primary_gpu)),
            ("mdev", device.wish(|it| it.mdev.as_ref())),
        ];
        Ok(edit.properties(key, Some("host"), wishes)?)
    }
}

impl Numbered for UsbDevice {
    const STEM: &'static str = "usb";
    const SLOTS: usize = 14;

    fn index(&self) -> Option<usize> {
        self.index
    }

    fn decode(options: &Params, key: &str, index: usize) -> Self {
        let device = properties(options, key, Some("host"));
        Self {
            index: Some(index),
            mapping: text(&device, "mapping"),
            host: text(&device, "host"),
            usb3: Some(device.flag("usb3").unwrap_or(false)),
        }
    }

    fn encode(device: &Transition<'_, Self>, key: &str, edit: &mut Edit<'_>) -> Result<()> {
        let (mapping, host) = sources(device, |it| (&it.mapping, &it.host));
        let wishes =
            [("mapping", mapping), ("host", host), ("usb3", device.flag(false, |it| it.usb3))];
        Ok(edit.properties(key, Some("host"), wishes)?)
    }
}
