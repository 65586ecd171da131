//! From a change of a [`Container`] to a change of Proxmox's options.

use iac_core::{Context, Result};

use super::{DEFAULT_DISK_SIZE, DEFAULT_MEMORY, MOST_MOUNT_POINTS, Mount, ROOT_DISK, options};
use crate::api::{PendingConfig, PropertyString};
use crate::resources::vm::config::{Edit, Transition, Wish, edited, is_marker};
use crate::{Container, Features, MountPoint};

type Change<'a> = Transition<'a, Container>;

/// What to send so that `config` goes through `change`. With nothing before, it creates the container.
///
/// Protection, the pool, and the size and place of volumes that exist are left to other calls.
pub(crate) fn encode<'a>(change: &Change<'_>, config: &'a PendingConfig) -> Result<Edit<'a>> {
    let mut edit = Edit::new(&config.next);
    settings(change, &mut edit)?;
    features(change, &mut edit)?;
    nics(change, &mut edit)?;
    mount_points(change, config, &mut edit)?;
    if change.before.is_none() {
        let datastore = change.after.datastore.clone().context("the root disk has no datastore")?;
        let size = change.after.disk_size.unwrap_or(DEFAULT_DISK_SIZE);
        let root = PropertyString::new(Some("volume"))
            .with("volume", format!("{datastore}:{}", size.0))?;
        edit.set.set(ROOT_DISK, root);
        edit.datastores.push(datastore);
    }
    let declared =
        change.after.options.iter().chain(change.before.iter().flat_map(|it| &it.options));
    for name in declared.map(|option| option.name.as_str()) {
        let wish = change.wish(|it| Some(&it.option(name)?.value));
        if wish != Wish::Clear || (edit.has(name) && !options::is_detected(name)) {
            edit.option(name, wish);
        }
    }
    Ok(edit)
}

fn spaced<T: ToString>(items: &[T], separator: &str) -> String {
    items.iter().map(T::to_string).collect::<Vec<_>>().join(separator)
}

fn settings(change: &Change<'_>, edit: &mut Edit<'_>) -> Result<()> {
    let description = match change.wish(|it| it.description.as_ref()) {
        Wish::Keep if edit.options.get("description").is_some_and(is_marker) => Wish::Clear,
        wish => wish,
    };
    let default = DEFAULT_MEMORY.0.to_string();
    for (key, wish) in [
        ("hostname", change.wish(|it| Some(&it.name))),
        ("description", description),
        ("tags", change.wish(|it| Some(it.tags.as_ref()?.join(";")))),
        ("onboot", change.flag(false, |it| it.on_boot)),
        ("cores", change.wish(|it| it.cores)),
        ("memory", change.wish(|it| Some(it.memory?.0)).or(&default)),
        ("swap", change.wish(|it| Some(it.swap?.0)).or(&default)),
        ("nameserver", change.wish(|it| Some(spaced(it.dns_servers.as_ref()?, " ")))),
        ("searchdomain", change.wish(|it| it.dns_domain.as_ref())),
    ] {
        edit.option(key, wish);
    }
    let startup = [
        ("order", change.wish(|it| it.start_order)),
        ("up", change.wish(|it| it.start_delay)),
        ("down", change.wish(|it| it.stop_delay)),
    ];
    Ok(edit.properties("startup", None, startup)?)
}

/// A feature that is off stays unwritten, since Proxmox refuses even `keyctl=0` from a token.
fn features(change: &Change<'_>, edit: &mut Edit<'_>) -> Result<()> {
    let none = Features::default();
    let before = change.before.and_then(|it| it.features.as_ref());
    let features = change.part(before, change.after.features.as_ref().unwrap_or(&none));
    let mount = features.wish(|it| {
        let mut types = it.mount.clone()?;
        types.sort();
        Some(types.join(";"))
    });
    let wishes = [
        ("nesting", features.flag(false, |it| it.nesting)),
        ("keyctl", features.flag(false, |it| it.keyctl)),
        ("fuse", features.flag(false, |it| it.fuse)),
        ("mknod", features.flag(false, |it| it.mknod)),
        ("mount", mount),
    ];
    Ok(edit.properties("features", None, wishes)?)
}

fn nics(change: &Change<'_>, edit: &mut Edit<'_>) -> Result<()> {
    for after in &change.after.nics {
        let index = after.index.context("a NIC has no index")?;
        let key = format!("net{index}");
        let before = change.before.and_then(|it| it.nic(after.index)).filter(|_| edit.has(&key));
        let nic = change.part(before, after);
        let name = match nic.wish(|it| it.name.as_ref()).or_keep() {
            Wish::Keep if before.is_none() => Wish::Set(format!("eth{index}")),
            wish => wish,
        };
        let wishes = [
            ("name", name),
            ("bridge", nic.wish(|it| Some(&it.bridge))),
            ("hwaddr", nic.wish(|it| it.mac.as_ref()).or_keep()),
            ("tag", nic.wish(|it| it.vlan)),
            ("mtu", nic.wish(|it| it.mtu)),
            ("firewall", nic.flag(false, |it| it.firewall)),
            ("ip", nic.wish(|it| Some(it.ipv4?.to_string()))),
            ("gw", nic.wish(|it| Some(it.gateway?.to_string()))),
            ("ip6", nic.wish(|it| Some(it.ipv6?.to_string()))),
            ("gw6", nic.wish(|it| Some(it.gateway6?.to_string()))),
        ];
        edit.properties(&key, None, wishes)?;
    }
    for old in change.before.iter().flat_map(|it| &it.nics).filter(|_| change.resets) {
        if let Some(index) = old.index.filter(|_| change.after.nic(old.index).is_none()) {
            edit.option(&format!("net{index}"), Wish::Clear);
        }
    }
    Ok(())
}

fn mount_points(change: &Change<'_>, config: &PendingConfig, edit: &mut Edit<'_>) -> Result<()> {
    // A slot that is being given up is not reused, so that no volume is mistaken for another.
    let mut free = (0..MOST_MOUNT_POINTS)
        .map(|number| format!("mp{number}"))
        .filter(|slot| config.current.get(slot).is_none() && config.next.get(slot).is_none());
    for after in &change.after.mount_points {
        let present = Mount::at(&config.next, Some(&after.path));
        let before = change.before.and_then(|it| it.mount_point(&after.path));
        let mount = change.part(before.filter(|_| present.is_some()), after);
        let wishes = [
            ("volume", mount.wish(|it| it.host_path.as_ref()).or_keep()),
            ("ro", mount.flag(false, |it| it.read_only)),
            ("backup", mount.flag(false, |it| it.backup)),
        ];
        match present {
            Some(present) => edit.properties(&present.slot, Some("volume"), wishes)?,
            None => {
                let slot =
                    free.next().context("the container has no free slot for a mount point")?;
                edit.set.set(slot, edited(new_mount(after)?, wishes)?);
                edit.datastores.extend(after.datastore.clone());
            }
        }
    }
    for old in change.before.iter().flat_map(|it| &it.mount_points).filter(|_| change.resets) {
        if change.after.mount_point(&old.path).is_none()
            && let Some(present) = Mount::at(&config.next, Some(&old.path))
        {
            edit.option(&present.slot, Wish::Clear);
        }
    }
    Ok(())
}

fn new_mount(mount: &MountPoint) -> Result<PropertyString> {
    let volume =
        mount.datastore.as_ref().zip(mount.size).map(|(on, size)| format!("{on}:{}", size.0));
    let volume = mount.host_path.clone().or(volume);
    let volume = volume.context(format_args!("{} needs a datastore and a size", mount.path))?;
    Ok(PropertyString::new(Some("volume")).with("volume", volume)?.with("mp", &mount.path)?)
}
