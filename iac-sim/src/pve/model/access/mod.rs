//! Users, tickets and privileges.

pub mod directory;
mod privileges;
pub mod roles;

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::time::{Duration, Instant};

use self::directory::Directory;
pub use self::directory::{ROOT, USER};
use super::stamps::{new_uuid, unix_time};
use crate::pve::wire::error::{ApiError, Result};

const TOKEN_NAME: &str = "sim";

/// What a ticket or a CSRF token is good for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Login,
    SecondFactor,
    Csrf,
}

struct Grant {
    user: String,
    purpose: Purpose,
    issued: Instant,
}

pub struct Access {
    /// These two are the credentials that the cluster starts with.
    pub password: String,
    pub token: String,
    pub directory: Directory,
    /// The one-time password that logins need, if they need one.
    pub totp: Option<String>,
    /// Paths and privileges. These are withheld whatever the access control list says.
    pub denied: BTreeSet<(String, String)>,
    grants: HashMap<String, Grant>,
    lifetime: Duration,
}

impl Access {
    pub fn new(lifetime: Duration) -> Self {
        let (password, secret) = (new_uuid(), new_uuid());
        Self {
            directory: Directory::new(&password, TOKEN_NAME, &secret),
            password,
            token: format!("{USER}!{TOKEN_NAME}={secret}"),
            totp: None,
            denied: BTreeSet::new(),
            grants: HashMap::new(),
            lifetime,
        }
    }

    pub fn issue(&mut self, user: &str, purpose: Purpose) -> String {
        // Real signatures are base64, so clients must cope with these three characters.
        let signature = format!("{}+/==", uuid::Uuid::new_v4().simple());
        let now = unix_time();
        let text = match purpose {
            Purpose::Login => format!("PVE:{user}:{now:08X}::{signature}"),
            Purpose::SecondFactor => {
                format!("PVE:!tfa!%7B%22totp%22%3Atrue%7D:{now:08X}::{signature}")
            }
            Purpose::Csrf => format!("{now:08X}:{signature}"),
        };
        self.grants
            .insert(text.clone(), Grant { user: user.into(), purpose, issued: Instant::now() });
        text
    }

    /// The user to whom this was issued for that purpose, if it is still valid.
    pub fn holder(&self, text: &str, purpose: Purpose) -> Option<&str> {
        let grant = self.grants.get(text)?;
        self.directory.active(&grant.user)?;
        (grant.purpose == purpose && grant.issued.elapsed() < self.lifetime).then_some(&grant.user)
    }

    pub fn expire_sessions(&mut self) {
        self.grants.clear();
    }

    /// Whether a privilege propagates below the path, or `None` if it is not held there.
    pub fn held(&self, user: &str, path: &str, privilege: &str) -> Option<bool> {
        let covers = |denied: &str| {
            let below = path.strip_prefix(denied.trim_end_matches('/'));
            below.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let is_denied = self.denied.iter().any(|(at, name)| name == privilege && covers(at));
        self.directory.privilege(user, path, privilege).filter(|_| user == ROOT || !is_denied)
    }

    pub fn allows(&self, user: &str, path: &str, any_of: &[&str]) -> bool {
        any_of.iter().any(|privilege| self.held(user, path, privilege).is_some())
    }

    pub fn require(&self, user: &str, path: &str, any_of: &[&str]) -> Result<()> {
        if self.allows(user, path, any_of) {
            return Ok(());
        }
        Err(ApiError::new(403, format!("Permission check failed ({path}, {})", any_of.join("|"))))
    }

    pub fn sees_vm(&self, user: &str, vmid: u32) -> bool {
        self.allows(user, &format!("/vms/{vmid}"), &["VM.Audit"])
    }

    pub fn sees_storage(&self, user: &str, storage: &str) -> bool {
        self.allows(
            user,
            &format!("/storage/{storage}"),
            &["Datastore.Audit", "Datastore.AllocateSpace"],
        )
    }

    pub fn require_space(&self, user: &str, storage: &str) -> Result<()> {
        self.require(user, &format!("/storage/{storage}"), &["Datastore.AllocateSpace"])
    }
}

impl fmt::Debug for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Access").field("denied", &self.denied).finish_non_exhaustive()
    }
}
