//! What a plan says about a backup job.

use iac_core::Planned::{self, Known, Unknown, Unset};
use iac_core::backend::Review;
use iac_core::text::choices;
use iac_core::{Effect, Error, Result};

use super::{BackupJob, BackupJobPlan, Retention, RetentionPlan};
use crate::resources::admin::entry::{Entry, filled};
use crate::resources::admin::rules::{
    self, SECTION_NAME, added, announce, report, require, require_guest, require_member_node,
};
use crate::resources::admin::schedule::is_schedule;
use crate::resources::admin::user::is_email;
use crate::resources::site::{require_datastore, require_root};
use crate::{Connection, Pool};

type JobReview<'a> = Review<'a, BackupJob>;

const VARIABLES: [&str; 4] = ["cluster", "guestname", "node", "vmid"];

pub(super) fn review(planned: &BackupJobPlan, review: &mut JobReview<'_>) {
    // Proxmox names jobs itself in forms that it would not take from us.
    if review.prior().is_none() {
        let is_name = |name: &str| name.len() <= 50 && rules::is_section_name(name);
        rules::name(review, (BackupJob::NAME, &planned.name), is_name, ("a job", SECTION_NAME));
    }
    rules::remark(review, BackupJob::SCHEDULE, &planned.schedule, 128);
    rules::remark(review, BackupJob::COMMENT, &planned.comment, 512);
    rules::remark(review, BackupJob::NOTES_TEMPLATE, &planned.notes_template, 1024);
    rules::remark(review, BackupJob::SCRIPT, &planned.script, usize::MAX);
    if let Some(text) = planned.schedule.known().filter(|text| !is_schedule(text.trim())) {
        let error = Error::new(format!("{text:?} is not a schedule"))
            .with_detail("Write one like \"02:30\", \"mon..fri 21:00\", \"*/30\" or \"daily\".");
        review.error(BackupJob::SCHEDULE, error);
    }
    if let Known(template) = &planned.notes_template {
        report(review, BackupJob::NOTES_TEMPLATE, validate_template(template));
    }
    let is_recipient = |name: &str| is_email(name) || rules::is_plain_name(name);
    for name in added(&planned.mail_to, None).into_iter().filter(|name| !is_recipient(name)) {
        review.error(BackupJob::MAIL_TO, format!("{name:?} is not a mail address or a user"));
    }
    selection(planned, review);
    if let Some(planned) = &planned.retention {
        retention(planned, review);
    }
    warn_of_pruning(planned, review);
}

fn warn_of_pruning(planned: &BackupJobPlan, review: &mut JobReview<'_>) {
    let amount = |value: Option<&serde_json::Value>| {
        value.map_or(0, |it| it.as_u64().unwrap_or(u64::from(it == true)))
    };
    let keeps_all = planned.retention.as_ref().is_some_and(|it| it.all == Known(true));
    // Without a retention of its own, a job may have kept every backup.
    let had_none = review.prior().is_some_and(|prior| prior.retention.is_none());
    let keeps_fewer = review.changes().iter().any(|it| {
        it.path().is_within(BackupJob::RETENTION)
            && (had_none || planned.retention.is_none() || amount(it.after()) < amount(it.before()))
    });
    if keeps_fewer && !keeps_all {
        review.warn(BackupJob::RETENTION, "its next run may remove backups that are kept now");
    }
}

fn is_given<T: Default + PartialEq>(planned: &Planned<T>) -> bool {
    match planned {
        Known(value) => *value != T::default(),
        Unknown => true,
        Unset => false,
    }
}

/// The ways to choose guests rule each other out, so the stack's replaces any other.
fn selection(planned: &BackupJobPlan, review: &mut JobReview<'_>) {
    let ways = [is_given(&planned.guests), is_given(&planned.pool), is_given(&planned.all)];
    if ways.iter().filter(|is_given| **is_given).count() != 1 {
        let problem = "a job backs up exactly one of: some `guests`, a `pool`, or `all`";
        return review.error(BackupJob::GUESTS, problem);
    }
    if is_given(&planned.exclude) && !is_given(&planned.all) {
        review.error(BackupJob::EXCLUDE, "only a job for `all` guests can leave some out");
    }
    if planned.all.is_unset() {
        review.set(BackupJob::ALL, false);
    }
    let Some(prior) = review.prior() else { return };
    if planned.pool.is_unset() && filled(&prior.pool).is_some() {
        review.set(BackupJob::POOL, String::new());
    }
    for (field, declared, present) in [
        (BackupJob::GUESTS, &planned.guests, &prior.guests),
        (BackupJob::EXCLUDE, &planned.exclude, &prior.exclude),
    ] {
        review.effect(field.clone(), Effect::Live);
        if declared.is_unset() && present.as_ref().is_some_and(|ids| !ids.is_empty()) {
            review.set(field, Vec::new());
        }
    }
}

fn retention(planned: &RetentionPlan, review: &mut JobReview<'_>) {
    let RetentionPlan { all, last, hourly, daily, weekly, monthly, yearly, .. } = planned;
    if [last, hourly, daily, weekly, monthly, yearly].into_iter().any(is_given) == is_given(all) {
        review.error(BackupJob::RETENTION, "keep either `all`, or some number of backups");
    } else if all.is_unset() {
        review.set(BackupJob::RETENTION.field(Retention::ALL), false);
    }
}

fn validate_template(template: &str) -> Result<()> {
    let mut escapes = template.chars();
    while escapes.any(|c| c == '\\') {
        if let Some(other) = escapes.next().filter(|c| !matches!(c, 'n' | '\\')) {
            return Err(format!("Proxmox knows the escapes \\n and \\\\, and not \\{other}").into());
        }
    }
    let mut names = template.split("{{").skip(1).filter_map(|rest| Some(rest.split_once("}}")?.0));
    let is_variable = |name: &str| !name.is_empty() && !name.contains([' ', '{', '}']);
    match names.find(|name| is_variable(name) && !VARIABLES.contains(name)) {
        Some(name) => Err(Error::new(format!("a backup's notes have no variable {name:?}"))
            .with_detail(choices(name, VARIABLES))),
        None => Ok(()),
    }
}

pub(super) async fn check(
    planned: &BackupJobPlan,
    review: &mut JobReview<'_>,
    api: &Connection,
) -> Result<()> {
    let prior = review.prior();
    let is_touched =
        |field: iac_core::Field<BackupJob, String>, declared: &Planned<String>| match prior {
            Some(_) => review.changes().iter().any(|change| change.path().is(field.clone())),
            None => is_given(declared),
        };
    let script = is_touched(BackupJob::SCRIPT, &planned.script);
    let pool = is_touched(BackupJob::POOL, &planned.pool);
    let place = is_touched(BackupJob::DATASTORE, &planned.datastore)
        || is_touched(BackupJob::NODE, &planned.node);
    if script {
        report(review, BackupJob::SCRIPT, require_root(api, "a backup's hook script"));
    }
    if let Some(pool) = planned.pool.known().filter(|name| pool && !name.is_empty()) {
        report(review, BackupJob::POOL, require::<Pool>(api, pool).await);
    }
    for vmid in added(&planned.guests, prior.and_then(|job| job.guests.as_ref())) {
        report(review, BackupJob::GUESTS, require_guest(api, *vmid).await);
    }
    let node = planned.node.known().filter(|name| !name.is_empty());
    if let Some(node) = node.filter(|_| place) {
        report(review, BackupJob::NODE, require_member_node(api, node).await);
    }
    if let Some(datastore) = planned.datastore.known().filter(|_| place) {
        report(review, BackupJob::DATASTORE, require_backup_store(api, node, datastore).await);
    }
    announce(review, api, BackupJob::NAME, planned.name.known()).await
}

/// A job is replaced along with any of its guests, and the new one has only what is declared.
pub(super) async fn replacement_warnings(job: &BackupJob, api: &Connection) -> Result<Vec<String>> {
    if !api.facts.declares_entry(BackupJob::WHAT, &job.name) {
        return Ok(Vec::new());
    }
    let Some(present) = api.client().backup_jobs().get(&job.name).await? else {
        return Ok(Vec::new());
    };
    let shown = job.options();
    let others = present
        .options
        .iter()
        .filter(|(key, value)| shown.get(key).is_none() && !matches!(*value, "" | "0"));
    let others: Vec<_> = others.map(|(key, value)| format!("{key} {value}")).collect();
    let warning = format!("the new job will lack what has no field here: {}", others.join("; "));
    Ok(Vec::from_iter((!others.is_empty()).then_some(warning)))
}

/// Whether any node on which the job runs can store backups there.
async fn require_backup_store(api: &Connection, only: Option<&String>, name: &str) -> Result<()> {
    let mut outcome = Ok(());
    let nodes = api.facts.nodes().await?;
    for node in nodes.iter().filter(|node| node.online && only.is_none_or(|it| *it == node.name)) {
        match require_datastore(api, &node.name, name, "backup").await {
            Ok(_) => return Ok(()),
            Err(error) => outcome = outcome.and(Err(error)),
        }
    }
    outcome
}
