//! The options of a backup job.

use super::schedule::is_calendar_event;
use crate::pve::api::site::editing::COMMENT;
use crate::pve::wire::formats::{NODE, STORAGE, VMID};
use crate::pve::wire::schema::Kind::{self, Array, Format, Int, List, OneOf, Properties, Text};
use crate::pve::wire::schema::{Field, at_least, flag, optional, pattern};

const COUNT: Kind = at_least(0);
const RECIPIENT: Kind = pattern!(
    r"[\w+~-]+(\.[\w+~-]+)*(@[a-zA-Z0-9-]+(\.[a-zA-Z0-9-]+)*)?",
    "value does not look like a valid email address or user name"
);
const RETENTION: &[Field] = &[
    flag("keep-all"),
    optional("keep-last", COUNT),
    optional("keep-hourly", COUNT),
    optional("keep-daily", COUNT),
    optional("keep-weekly", COUNT),
    optional("keep-monthly", COUNT),
    optional("keep-yearly", COUNT),
];
const FLEECING: &[Field] = &[flag("enabled").default_key(), optional("storage", STORAGE)];
const PERFORMANCE: &[Field] =
    &[optional("max-workers", Int(1, 256)), optional("pbs-entries-max", at_least(1))];

/// Those that can be deleted.
pub const OPTIONS: &[Field] = &[
    flag("all"),
    optional("bwlimit", COUNT),
    COMMENT.longest(512),
    optional("compress", OneOf("0 1 gzip lzo zstd")),
    optional("dumpdir", Text),
    optional("exclude", List(&VMID)),
    optional("exclude-path", Array(&Text)),
    optional("fleecing", Properties(&[FLEECING])),
    optional("ionice", Int(0, 8)),
    optional("lockwait", COUNT),
    optional("mailnotification", OneOf("always failure")),
    optional("mailto", List(&RECIPIENT)),
    optional("maxfiles", at_least(1)),
    optional("mode", OneOf("snapshot suspend stop")),
    optional("node", NODE),
    optional("notes-template", Text).longest(1024).needs("storage"),
    optional("notification-mode", OneOf("auto legacy-sendmail notification-system")),
    optional("pbs-change-detection-mode", OneOf("legacy data metadata")),
    optional("performance", Properties(&[PERFORMANCE])),
    optional("pigz", at_least(i64::MIN)),
    optional("pool", Text),
    flag("protected").needs("storage"),
    optional("prune-backups", Properties(&[RETENTION])),
    flag("quiet"),
    flag("remove"),
    flag("repeat-missed"),
    optional("script", Text),
    flag("stdexcludes"),
    flag("stop"),
    optional("stopwait", COUNT),
    optional("storage", STORAGE),
    optional("tmpdir", Text),
    optional("vmid", List(&VMID)),
    optional("zstd", at_least(i64::MIN)),
];

pub const TIMING: &[Field] = &[
    flag("enabled"),
    optional("schedule", Format(is_calendar_event, "invalid calendar event '{}'")).longest(128),
];

/// The older way to give a schedule.
pub const START_TIME: &[Field] = &[
    optional("starttime", pattern!(r"\d{1,2}:\d{1,2}")),
    optional("dow", List(&pattern!("mon|tue|wed|thu|fri|sat|sun", "invalid day '{}'")))
        .needs("starttime"),
];
