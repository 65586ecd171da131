//! User data, built from typed parts.

use iac_core::{IntoOptional, IntoValue, Secret, Value};
use serde_json::{Map, Value as Json, json};

use crate::resources::vm::seed::cloud_config;

/// A `#cloud-config` document, for a [`CloudInit`](crate::CloudInit)'s user or vendor data.
///
/// Any part may be known only after apply. If one is secret, the whole document is.
///
/// ```
/// use pve_client::{CloudConfig, CloudInit, CloudUser};
///
/// let config = CloudConfig::new()
///     .user(CloudUser::new("ops").groups(["adm"]).sudo())
///     .packages(["nginx", "qemu-guest-agent"])
///     .file("/var/www/html/index.html", 0o644, "Hello")
///     .run(["systemctl", "start", "qemu-guest-agent"])
///     .set("ntp", serde_json::json!({ "enabled": true }));
/// let cloud_init = CloudInit::builder().user_data(config);
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct CloudConfig(Entries);

/// A login that a [`CloudConfig`] makes.
#[derive(Clone, Debug)]
#[must_use]
pub struct CloudUser(Entries);

/// Keys and values. Lists under one key are joined; otherwise the last value wins.
#[derive(Clone, Debug, Default)]
struct Entries(Vec<Value<(String, Json)>>);

impl Entries {
    fn with<T: iac_core::Plain>(
        mut self,
        key: &str,
        value: Value<T>,
        spell: fn(&T) -> Json,
    ) -> Self {
        let key = key.to_owned();
        self.0.push(value.map(move |value| (key.clone(), spell(value))));
        self
    }

    fn object(self) -> Value<Json> {
        Value::all(self.0).map(|entries| {
            let mut object = Map::new();
            for (key, value) in entries.iter().cloned() {
                match (object.get_mut(&key), value) {
                    (Some(Json::Array(earlier)), Json::Array(more)) => earlier.extend(more),
                    (_, value) => drop(object.insert(key, value)),
                }
            }
            Json::Object(object)
        })
    }
}

impl CloudConfig {
    /// A document that asks for nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a login. The image's own is then made only with [`default_user`](Self::default_user).
    pub fn user(self, user: CloudUser) -> Self {
        Self(self.0.with("users", user.0.object(), |user| json!([user])))
    }

    /// Makes the image's own login too, which is the one that a `CloudInit`'s settings are for.
    pub fn default_user(self) -> Self {
        self.set("users", ["default"])
    }

    /// Installs these packages.
    pub fn packages(self, names: impl IntoValue<Vec<String>>) -> Self {
        Self(self.0.with("packages", names.into_value(), |names| json!(names)))
    }

    /// Sets the time zone, such as `Europe/Prague`.
    pub fn timezone(self, zone: impl IntoValue<String>) -> Self {
        Self(self.0.with("timezone", zone.into_value(), |zone| json!(zone)))
    }

    /// Writes a file that root owns, with a mode such as `0o600`.
    pub fn file(
        self,
        path: impl IntoValue<String>,
        mode: u32,
        content: impl IntoValue<String>,
    ) -> Self {
        let file = path.into_value().zip(&content.into_value()).zip(&Value::new(mode));
        Self(self.0.with("write_files", file, |((path, content), mode)| {
            json!([{ "path": path, "permissions": format!("{mode:04o}"), "content": content }])
        }))
    }

    /// Runs a program at the end of the first boot. No shell reads the arguments.
    pub fn run(self, command: impl IntoValue<Vec<String>>) -> Self {
        Self(self.0.with("runcmd", command.into_value(), |command| json!([command])))
    }

    /// Sets any other key. A list is added to the one that the key has.
    pub fn set(self, key: &str, value: impl iac_core::IntoJson) -> Self {
        Self(self.0.with(key, value.into_json(), Json::clone))
    }

    /// The document.
    pub fn text(self) -> Value<String> {
        self.0.object().map(cloud_config)
    }
}

impl IntoOptional<String> for CloudConfig {
    fn into_optional(self) -> Value<Option<String>> {
        self.text().into_optional()
    }
}

impl CloudUser {
    /// The login `name`, with no password.
    pub fn new(name: impl IntoValue<String>) -> Self {
        Self(Entries::default().with("name", name.into_value(), |name| json!(name)))
    }

    /// Lets these public keys log in.
    pub fn ssh_keys(self, keys: impl IntoValue<Vec<String>>) -> Self {
        Self(self.0.with("ssh_authorized_keys", keys.into_value(), |keys| {
            let lines = keys.iter().flat_map(|text| text.lines()).map(str::trim);
            lines.filter(|line| !line.is_empty() && !line.starts_with('#')).collect()
        }))
    }

    /// Adds it to these groups.
    pub fn groups(self, groups: impl IntoValue<Vec<String>>) -> Self {
        Self(self.0.with("groups", groups.into_value(), |groups| json!(groups)))
    }

    /// Sets its shell, such as `/bin/bash`.
    pub fn shell(self, shell: impl IntoValue<String>) -> Self {
        Self(self.0.with("shell", shell.into_value(), |shell| json!(shell)))
    }

    /// Lets it run anything through `sudo`, without a password.
    pub fn sudo(self) -> Self {
        Self(self.0.with("sudo", Value::new("ALL=(ALL) NOPASSWD:ALL"), |rule| json!(rule)))
    }

    /// Gives it a password, as a crypt hash.
    pub fn password_hash(self, hash: impl IntoValue<Secret>) -> Self {
        let unlocked = self.0.with("lock_passwd", Value::new(false), |locked| json!(locked));
        Self(unlocked.with("hashed_passwd", hash.into_value().secret(), |it| json!(it.expose())))
    }
}
