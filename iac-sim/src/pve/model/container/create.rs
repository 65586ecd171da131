//! Creating a container from an OS template, and making a template of it.

use crate::pve::model::State;
use crate::pve::model::access::ROOT;
use crate::pve::model::drive::Drive;
use crate::pve::model::guest::{Guest, Options, Setup};
use crate::pve::wire::container::{self, OS_TYPES, as_stored, is_mount};
use crate::pve::wire::error::{ApiError, Result, fail};
use crate::pve::wire::formats::check_ssh_keys;
use crate::pve::wire::params::Params;
use crate::pve::wire::schema::family;

const DEFAULT_ROOT_GIB: u32 = 4;

impl State {
    /// The checks made before the task starts. Returns the options that the container will have.
    pub fn accept_container(
        &mut self,
        user: &str,
        (node, vmid): (&str, u32),
        params: &Params,
    ) -> Result<Options> {
        let mut wanted = params.0.clone();
        wanted.retain(|name, _| container::exists(name) && family(name) != "unused");
        let mut accepted = Options::new();
        match wanted.remove("unprivileged").as_deref() {
            Some("0") => self.access.require(user, "/", &["Sys.Modify"])?,
            _ => drop(accepted.insert("unprivileged".into(), "1".into())),
        }
        self.check_id_unused(vmid)?;
        check_ssh_keys(params.text("ssh-public-keys"))?;
        for (name, value) in &wanted {
            self.check_may_change_container((user, vmid), &accepted, name, Some(value))?;
        }
        if let Some(volid) = params.get("ostemplate") {
            self.check_is_os_template(user, volid)?;
        }
        if !wanted.contains_key("rootfs") && wanted.keys().any(|name| is_mount(name)) {
            fail!("mount points configured, but 'rootfs' not set - aborting");
        }
        wanted.entry("rootfs".into()).or_insert(DEFAULT_ROOT_GIB.to_string());

        for (name, value) in wanted {
            let value = if is_mount(&name) {
                let mut mount = Drive::parse(&name, &value);
                if mount.file.parse::<f64>().is_ok() {
                    mount.file = format!("{}:{value}", params.get("storage").unwrap_or("local"));
                }
                self.check_takes_new_container(user, node, &mount)?;
                mount.print()
            } else {
                self.accept_container_value(node, &name, &value)?
            };
            accepted.extend(as_stored(&name, &value).map(|value| (name, value)));
        }
        Ok(accepted)
    }

    fn check_is_os_template(&self, user: &str, volid: &str) -> Result<()> {
        if volid.starts_with('/') && user != ROOT {
            fail!("Only root can pass arbitrary filesystem paths.");
        }
        if self.storage.parse(volid)?.content != "vztmpl" {
            fail!("unable to use volume {volid} - content type needs to be 'vztmpl'");
        }
        Ok(())
    }

    fn check_takes_new_container(&self, user: &str, node: &str, mount: &Drive) -> Result<()> {
        let Some(storage) = mount.mount_storage()? else { return Ok(()) };
        if !self.storage.datastore_on(node, storage)?.takes("rootdir") {
            let why = format!("storage '{storage}' does not support container directories");
            return Err(ApiError::parameter("storage", why));
        }
        self.access.require_space(user, storage)
    }

    /// Claims an id with a config that holds nothing but its lock.
    pub fn reserve_container(&mut self, node: &str, vmid: u32) -> Result<()> {
        self.check_id_unused(vmid)?;
        self.guests.insert(vmid, Guest { is_container: true, ..Guest::locked(node, "create") });
        Ok(())
    }

    /// Fills in a reserved container. After an error the caller must [`discard`](Self::discard) it.
    pub fn build_container(
        &mut self,
        node: &str,
        vmid: u32,
        wanted: &Options,
        setup: Setup,
    ) -> Result<()> {
        if let Some(volid) = &setup.ostemplate {
            self.storage.get(node, volid)?;
        }
        let ostype = os_type(wanted.get("ostype").map(String::as_str), &setup);
        self.guests.on_mut(node, vmid)?.options.clear();
        // The root volume is made first, so that it is disk 0.
        let (root, others) = wanted.iter().partition::<Vec<_>, _>(|(name, _)| *name == "rootfs");
        for (name, value) in root.into_iter().chain(others) {
            let value = self.realize_container_value(node, vmid, name, value)?;
            self.guests.on_mut(node, vmid)?.set(name, value);
        }
        let container = self.guests.on_mut(node, vmid)?;
        container.set("ostype", ostype);
        container.setup = setup;
        let hostname = format!("CT{vmid}");
        for (name, value) in
            [("arch", "amd64"), ("hostname", &hostname), ("memory", "512"), ("swap", "512")]
        {
            container.options.entry(name.into()).or_insert(value.into());
        }
        Ok(())
    }

    pub fn check_container_template(&self, node: &str, vmid: u32) -> Result<()> {
        let container = self.unlocked_container(node, vmid)?;
        match () {
            () if container.has("parent") => {
                fail!("unable to create template, because CT contains snapshots")
            }
            () if container.is_template() => fail!("you can't convert a template to a template"),
            () if container.is_running() => {
                fail!("you can't convert a CT to template if the CT is running")
            }
            () => Ok(()),
        }
    }

    pub fn make_container_template(&mut self, node: &str, vmid: u32) -> Result<()> {
        for mount in self.container(node, vmid)?.drives() {
            let datastore = mount.storage().and_then(|name| self.storage.datastore(name).ok());
            if datastore.is_none_or(|datastore| datastore.kind == "lvm") {
                fail!("Template feature is not available for '{}'", mount.file);
            }
        }
        self.make_template(node, vmid)
    }
}

/// A real node looks inside the archive, and what it finds wins. Here its name must tell.
fn os_type<'a>(given: Option<&'a str>, setup: &Setup) -> &'a str {
    let file_name = setup.ostemplate.as_deref().and_then(|volid| volid.rsplit('/').next());
    let found = OS_TYPES.split(' ').find(|name| file_name.is_some_and(|it| it.starts_with(name)));
    given.filter(|&given| given == "unmanaged").or(found).or(given).unwrap_or("debian")
}
