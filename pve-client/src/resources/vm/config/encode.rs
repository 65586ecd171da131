//! From a change of a [`Vm`] to a change of Proxmox's options.

use iac_core::Result;

use super::{Edit, Transition, Wish, boot_order, is_marker};
use super::{NEW_CPU_TYPE, NEW_SCSI_CONTROLLER, encode_devices, extras};
use crate::api::{Params, PendingConfig};
use crate::{CloudInit, Vm};

const NO_CLOUD_INIT: &CloudInit = &CloudInit::NONE;

/// What to send so that `config` goes through `vm`. With nothing before, it creates the VM.
///
/// `earlier` holds the options from before any disk was moved or grown.
pub(crate) fn encode<'a>(
    vm: &Transition<'_, Vm>,
    config: &'a PendingConfig,
    earlier: &Params,
) -> Result<Edit<'a>> {
    let mut edit = Edit::new(&config.next);
    labels(vm, &mut edit);
    start_order(vm, &mut edit)?;
    hardware(vm, &mut edit)?;
    cloud_init(vm, &mut edit)?;
    extras::encode(vm, &mut edit)?;
    encode_devices::encode(vm, &mut edit, earlier)?;
    if edit.delete.iter().any(|key| super::is_disk_slot(key))
        && vm.after.destroy_removed_disks == Some(true)
    {
        edit.set.set("force", true);
    }
    Ok(edit)
}

fn labels(vm: &Transition<'_, Vm>, edit: &mut Edit<'_>) {
    edit.option("name", vm.wish(|vm| Some(&vm.name)));
    edit.option("tags", vm.wish(|vm| Some(vm.tags.as_ref()?.join(";"))));
    edit.option("onboot", vm.flag(false, |vm| vm.on_boot));
    let is_marked = edit.options.get("description").is_some_and(is_marker);
    let description = vm.wish(|vm| vm.description.as_ref());
    edit.option(
        "description",
        if is_marked && description == Wish::Keep { Wish::Clear } else { description },
    );
}

fn start_order(vm: &Transition<'_, Vm>, edit: &mut Edit<'_>) -> Result<()> {
    let wishes = [
        ("order", vm.wish(|vm| vm.start_order)),
        ("up", vm.wish(|vm| vm.start_delay)),
        ("down", vm.wish(|vm| vm.stop_delay)),
    ];
    Ok(edit.properties("startup", Some("order"), wishes)?)
}

fn hardware(vm: &Transition<'_, Vm>, edit: &mut Edit<'_>) -> Result<()> {
    let with_default = |wish: Wish, default| match wish {
        Wish::Keep if vm.before.is_none() => Wish::Clear.or(default),
        wish => wish.or(default),
    };
    edit.option("cores", vm.wish(|vm| vm.cores));
    edit.option("sockets", vm.wish(|vm| vm.sockets));
    let cpu_type = with_default(vm.wish(|vm| vm.cpu_type.as_ref()), NEW_CPU_TYPE);
    edit.properties("cpu", Some("cputype"), [("cputype", cpu_type)])?;
    edit.properties("memory", Some("current"), [("current", vm.wish(|vm| Some(vm.memory?.0)))])?;
    edit.option("balloon", vm.wish(|vm| Some(vm.balloon?.0)));
    edit.option("bios", vm.wish(|vm| vm.bios));
    edit.properties("machine", Some("type"), [("type", vm.wish(|vm| vm.machine.as_ref()))])?;
    edit.option("ostype", vm.wish(|vm| vm.os_type));
    edit.option("scsihw", with_default(vm.wish(|vm| vm.scsi_controller), NEW_SCSI_CONTROLLER));
    edit.properties(
        "agent",
        Some("enabled"),
        [("enabled", vm.flag(false, |vm| vm.agent).or("0"))],
    )?;

    let display =
        [("type", vm.wish(|vm| vm.display)), ("memory", vm.wish(|vm| Some(vm.display_memory?.0)))];
    edit.properties("vga", Some("type"), display)?;

    let hotplug = vm.wish(|vm| {
        let mut features: Vec<&str> = vm.hotplug.as_ref()?.iter().map(|it| it.as_str()).collect();
        features.sort_unstable();
        Some(if features.is_empty() { "0".to_owned() } else { features.join(",") })
    });
    // Proxmox refuses to start a VM that has memory hot-plug without NUMA.
    if matches!(&hotplug, Wish::Set(features) if features.contains("memory")) {
        edit.option("numa", Wish::Set("1".to_owned()));
    } else {
        edit.option("numa", vm.flag(false, |vm| vm.numa));
    }
    edit.option("hotplug", hotplug);

    if vm.before.is_none() {
        let order = vm.after.boot_order.as_deref().filter(|order| !order.is_empty());
        edit.set.extend(order.map(|order| ("boot", format!("order={}", order.join(";")))));
        // Cloud images log to a serial console, and Debian's panic without one.
        if vm.after.disks.iter().any(|disk| disk.import_from.is_some()) {
            edit.set.set("serial0", "socket");
        }
    }
    Ok(())
}

fn cloud_init(vm: &Transition<'_, Vm>, edit: &mut Edit<'_>) -> Result<()> {
    let before = vm.before.and_then(|vm| vm.cloud_init.as_ref());
    let settings = vm.part(before, vm.after.cloud_init.as_ref().unwrap_or(NO_CLOUD_INIT));
    edit.option("ciuser", settings.wish(|it| it.user.as_ref()));
    edit.option("cipassword", settings.wish(|it| it.password.as_ref()));
    let keys = settings.wish(|it| {
        let mut options = Params::new();
        options.set_ssh_keys(it.ssh_keys.as_ref()?);
        options.remove("sshkeys")
    });
    edit.option("sshkeys", keys);
    let servers = settings.wish(|it| {
        Some(it.dns_servers.as_ref()?.iter().map(|ip| ip.to_string()).collect::<Vec<_>>().join(" "))
    });
    edit.option("nameserver", servers);
    edit.option("searchdomain", settings.wish(|it| it.dns_domain.as_ref()));
    edit.option("ciupgrade", settings.flag(true, |it| it.upgrade));
    let snippets = [
        ("user", settings.wish(|it| Some(it.user_snippet.as_ref()?.as_str()))),
        ("network", settings.wish(|it| Some(it.network_snippet.as_ref()?.as_str()))),
        ("vendor", settings.wish(|it| Some(it.vendor_snippet.as_ref()?.as_str()))),
        ("meta", settings.wish(|it| Some(it.meta_snippet.as_ref()?.as_str()))),
    ];
    Ok(edit.properties("cicustom", None, snippets)?)
}

/// The change that puts the boot order right. It follows the others, since Proxmox edits the order
/// itself as devices come and go.
pub(crate) fn encode_boot_order<'a>(order: &[String], config: &'a PendingConfig) -> Edit<'a> {
    let mut edit = Edit::new(&config.next);
    let present = order.iter().filter(|device| edit.has(device));
    let order: Vec<String> = present.cloned().collect();
    if !order.is_empty() && order != boot_order(&config.next) {
        edit.set.set("boot", format!("order={}", order.join(";")));
    }
    edit
}
