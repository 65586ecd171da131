//! What is known about a container's options, for those that are declared by name.

/// The options that a field stands for. A `#` stands for a number.
const WITH_A_FIELD: &[(&str, &str)] = &[
    ("name", "hostname"),
    ("description", "description"),
    ("tags", "tags"),
    ("pool", "pool"),
    ("on_boot", "onboot"),
    ("start_order", "startup"),
    ("protection", "protection"),
    ("template", "template"),
    ("unprivileged", "unprivileged"),
    ("os_template", "ostemplate"),
    ("password", "password"),
    ("ssh_keys", "ssh-public-keys"),
    ("cores", "cores"),
    ("memory", "memory"),
    ("swap", "swap"),
    ("datastore", "rootfs storage"),
    ("mount_points", "mp#"),
    ("nics", "net#"),
    ("dns_servers", "nameserver"),
    ("dns_domain", "searchdomain"),
    ("features", "features"),
];

/// Proxmox's own records, and the parameters that steer a request. `env` and `lxc` are lists, of
/// which the first may hold secrets.
const NOT_SETTINGS: &str = "lock parent unused# snaptime snapstate digest delete revert force node \
    vmid start restore unique bwlimit ha-managed ignore-unpack-errors env lxc";

pub(crate) const KNOWN: &str =
    "arch cmode console cpulimit cpuunits debug dev# entrypoint hookscript ostype timezone tty";

pub(crate) use crate::resources::vm::config::options::is_among;

pub(crate) fn field_for(name: &str) -> Option<&'static str> {
    WITH_A_FIELD.iter().find(|(_, list)| is_among(list, name)).map(|(field, _)| *field)
}

/// Whether it can be declared by name.
pub(crate) fn is_free(name: &str) -> bool {
    field_for(name).is_none() && !is_among(NOT_SETTINGS, name)
}

pub(crate) fn is_for_root(name: &str) -> bool {
    is_among("dev# hookscript", name)
}

/// Whether a change takes effect on a running container.
pub(crate) fn is_live(name: &str) -> bool {
    is_among("cpulimit cpuunits hookscript", name)
}

/// Whether Proxmox sets it from the archive, and wants it to stay set.
pub(crate) fn is_detected(name: &str) -> bool {
    is_among("arch ostype", name)
}
