//! Translation between a [`BackupJob`] and Proxmox's options.

use super::{BackupCompression, BackupJob, BackupMode, Retention};
use crate::api::admin::BackupJobInfo;
use crate::api::{Params, PropertyString};
use crate::resources::admin::entry::{filled, joined};

pub(super) fn encode(job: &BackupJob) -> Params {
    let only_if_on = |flag: Option<bool>| flag.filter(|on| *on);
    Params::new()
        .with("schedule", &job.schedule)
        .with_some("storage", Some(&job.datastore).filter(|name| !name.is_empty()))
        .with_some("vmid", joined(job.guests.iter().flatten()))
        .with_some("pool", filled(&job.pool))
        .with_some("all", only_if_on(job.all))
        .with_some("exclude", joined(job.exclude.iter().flatten()))
        .with_some("node", filled(&job.node))
        .with("enabled", job.enabled.unwrap_or(true))
        .with_some("mode", job.mode)
        .with_some("compress", job.compression)
        .with_some("prune-backups", job.retention.as_ref().and_then(encode_retention))
        .with_some("protected", only_if_on(job.protected))
        .with_some("notes-template", filled(&job.notes_template))
        .with_some("repeat-missed", only_if_on(job.repeat_missed))
        .with_some("bwlimit", job.bandwidth_limit)
        .with_some("mailto", joined(job.mail_to.iter().flatten()))
        .with_some("script", filled(&job.script))
        .with_some("comment", filled(&job.comment))
}

fn encode_retention(retention: &Retention) -> Option<String> {
    let Retention { all, last, hourly, daily, weekly, monthly, yearly } = *retention;
    let counts = [
        ("last", last),
        ("hourly", hourly),
        ("daily", daily),
        ("weekly", weekly),
        ("monthly", monthly),
        ("yearly", yearly),
    ];
    let counts =
        counts.iter().filter_map(|(span, count)| Some(format!("keep-{span}={}", (*count)?)));
    match all {
        Some(true) => Some("keep-all=1".to_owned()),
        _ => joined(&counts.collect::<Vec<_>>()),
    }
}

pub(super) fn decode(BackupJobInfo { id, options }: BackupJobInfo) -> BackupJob {
    let text = |key| options.get(key).map(|text| text.trim().to_owned());
    let flag = |key, default| Some(options.flag(key).unwrap_or(default));
    let words = |key| {
        let words = options.get(key).unwrap_or_default().split([',', ';', ' ', '\0']);
        words.filter(|word| !word.is_empty())
    };
    let ids = |key| Some(words(key).flat_map(str::parse).collect());
    BackupJob {
        name: id,
        schedule: text("schedule").unwrap_or_default(),
        datastore: text("storage").unwrap_or_default(),
        guests: ids("vmid"),
        pool: text("pool"),
        all: flag("all", false),
        exclude: ids("exclude"),
        node: text("node"),
        enabled: flag("enabled", true),
        mode: options.get("mode").and_then(BackupMode::parse),
        compression: match options.get("compress") {
            Some("1") => Some(BackupCompression::Lzo),
            word => word.and_then(BackupCompression::parse),
        },
        retention: options.get("prune-backups").and_then(decode_retention),
        protected: flag("protected", false),
        notes_template: text("notes-template"),
        repeat_missed: flag("repeat-missed", false),
        bandwidth_limit: options.get("bwlimit").and_then(|limit| limit.parse().ok()),
        mail_to: Some(words("mailto").map(str::to_owned).collect()),
        script: text("script"),
        comment: text("comment"),
    }
}

fn decode_retention(text: &str) -> Option<Retention> {
    let properties = PropertyString::parse(text, None).ok()?;
    let count = |key| properties.get(key)?.parse().ok();
    Some(Retention {
        all: Some(properties.flag("keep-all").unwrap_or(false)),
        last: count("keep-last"),
        hourly: count("keep-hourly"),
        daily: count("keep-daily"),
        weekly: count("keep-weekly"),
        monthly: count("keep-monthly"),
        yearly: count("keep-yearly"),
    })
}
