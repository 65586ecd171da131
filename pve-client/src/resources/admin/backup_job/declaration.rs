//! A backup job, as users declare it.

use iac_core::backend::Schema;

use crate::resources::choice::choice;

/// A scheduled backup of some `guests`, of a `pool`, or of `all` guests.
///
/// Deleting the job leaves its backups.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct BackupJob {
    /// Its id.
    #[iac(replace, identity)]
    pub name: String,
    /// When it runs, such as `02:30` or `mon..fri 21:00`.
    pub schedule: String,
    /// The datastore that gets the backups.
    pub datastore: String,
    /// The ids of its guests. Proxmox drops one that is replaced, so the job is made anew.
    #[iac(parent, unordered)]
    pub guests: Option<Vec<u32>>,
    /// The pool whose guests it backs up.
    pub pool: Option<String>,
    /// Whether it backs up every guest.
    pub all: Option<bool>,
    /// The guests that `all` leaves out.
    #[iac(parent, unordered)]
    pub exclude: Option<Vec<u32>>,
    /// The only node whose guests it backs up.
    pub node: Option<String>,
    /// Whether it runs, as it does by default.
    pub enabled: Option<bool>,
    /// How it gets a running guest to hold still.
    pub mode: Option<BackupMode>,
    /// How the backups are compressed.
    pub compression: Option<BackupCompression>,
    /// Which backups are kept. By default, the datastore decides.
    #[iac(block)]
    pub retention: Option<Retention>,
    /// Whether the backups are protected from being removed.
    pub protected: Option<bool>,
    /// Each backup's notes, with `{{guestname}}`, `{{vmid}}`, `{{node}}` and `{{cluster}}`.
    pub notes_template: Option<String>,
    /// Whether a run that was missed is made up for.
    pub repeat_missed: Option<bool>,
    /// The most that it reads in a second.
    #[iac(unit = "KiB/s")]
    pub bandwidth_limit: Option<u64>,
    /// The mail addresses or users that get its report.
    #[iac(unordered)]
    pub mail_to: Option<Vec<String>>,
    /// The path of a hook script on the nodes. Only the `root@pam` login may set or remove it.
    pub script: Option<String>,
    /// Its comment.
    pub comment: Option<String>,
}

/// How many backups of each guest a [`BackupJob`] keeps. The others are removed after a run.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct Retention {
    /// Keeps every backup, whatever the datastore says.
    pub all: Option<bool>,
    /// The newest ones.
    pub last: Option<u32>,
    /// The last of each of so many hours.
    pub hourly: Option<u32>,
    /// The last of each of so many days.
    pub daily: Option<u32>,
    /// The last of each of so many weeks.
    pub weekly: Option<u32>,
    /// The last of each of so many months.
    pub monthly: Option<u32>,
    /// The last of each of so many years.
    pub yearly: Option<u32>,
}

choice! {
    /// How a [`BackupJob`] gets a running guest to hold still.
    BackupMode, "a backup mode" {
        /// With a snapshot, while it runs on. This is the default.
        Snapshot = "snapshot",
        /// By suspending it.
        Suspend = "suspend",
        /// By shutting it down.
        Stop = "stop",
    }
}

choice! {
    /// How a [`BackupJob`] compresses.
    BackupCompression, "a compression" {
        /// Not at all.
        None = "0",
        /// With LZO.
        Lzo = "lzo",
        /// With gzip.
        Gzip = "gzip",
        /// With Zstandard.
        Zstd = "zstd",
    }
}
