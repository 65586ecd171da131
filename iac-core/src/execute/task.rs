//! One operation, and what state has to record at each point of it.

use std::time::Duration;

use serde_json::Value as Json;
use tokio::time::Instant;

use crate::backend::erased::{Link, ResourceKind};
use crate::backend::{Intent, Reading, Recovery, Verb, Work};
use crate::data::Data;
use crate::state::{Notes, Object, ObjectId, OpenIntent, Record, Vault};
use crate::{FieldChange, Result};

pub(super) struct Task {
    pub id: ObjectId,
    pub kind: &'static dyn ResourceKind,
    pub link: Link,
    pub work: Work<Data>,
    pub reading: Reading,
    pub changes: Vec<FieldChange>,
    /// The notes that the object has once the operation has succeeded.
    pub notes: Notes,
    /// Where the object that is being replaced goes, for `create_before_destroy`.
    pub depose_to: Option<ObjectId>,
    pub token: String,
    pub timeout: Duration,
    pub started: Instant,
    /// What state held at `id` before the operation.
    pub previous: Option<Object>,
}

impl Task {
    pub(super) fn verb(&self) -> Verb {
        match self.work {
            Work::Create(_) => Verb::Create,
            Work::Update { .. } => Verb::Update,
            Work::Delete(_) => Verb::Delete,
        }
    }

    /// The object that the operation is to bring about, or to delete.
    pub(super) fn target(&self) -> &Data {
        match &self.work {
            Work::Create(object) | Work::Update { desired: object, .. } | Work::Delete(object) => {
                object
            }
        }
    }

    /// The object that an open intent holds: all that is sure if the operation is cut short.
    pub(super) fn origin(&self) -> &Data {
        match &self.work {
            Work::Create(object) | Work::Update { prior: object, .. } | Work::Delete(object) => {
                object
            }
        }
    }

    pub(super) fn intent(&self, checkpoint: Json) -> Intent {
        Intent {
            verb: self.verb(),
            token: self.token.clone(),
            checkpoint,
            reading: self.reading.clone(),
        }
    }

    /// What has to be durable before the first request.
    pub(super) fn opening(&self, vault: &Vault) -> Result<Vec<Record>> {
        let mut records = Vec::new();
        if let (Some(deposed), Some(old)) = (&self.depose_to, &self.previous) {
            let notes = Notes { prevent_destroy: false, ..old.notes.clone() };
            records.push(Record::Put(deposed.clone(), Object { notes, ..old.clone() }));
            records.push(Record::Remove(self.id.clone()));
        }
        if !self.kind.info().state_only {
            records.push(self.put(self.origin(), self.open_notes(), vault)?);
        }
        Ok(records)
    }

    /// Takes back [`opening`](Self::opening), when nothing has happened.
    pub(super) fn rollback(&self) -> Vec<Record> {
        let restored = match &self.previous {
            Some(previous) => Record::Put(self.id.clone(), previous.clone()),
            None => Record::Remove(self.id.clone()),
        };
        self.depose_to.clone().map(Record::Remove).into_iter().chain([restored]).collect()
    }

    pub(super) fn success(&self, object: Option<&Data>, vault: &Vault) -> Result<Record> {
        match object {
            Some(object) => self.put(
                object,
                Notes { revision: self.token.clone(), ..self.notes.clone() },
                vault,
            ),
            None => Ok(Record::Remove(self.id.clone())),
        }
    }

    /// What to record after a failure, given the platform's answer. An unclear one leaves the
    /// intent open for the next run.
    pub(super) fn settlement(
        &self,
        answer: Recovery<Data>,
        may_have_acted: bool,
        vault: &Vault,
    ) -> Result<Vec<Record>> {
        let is_broken = matches!(answer, Recovery::Broken(_));
        Ok(match answer {
            Recovery::Ours(found) | Recovery::Broken(found) => {
                let (info, mut notes) = (self.kind.info(), self.open_notes());
                if may_have_acted {
                    notes.close_intent(info.commit_group.is_some());
                }
                notes.intent = None;
                notes.tainted |= is_broken;
                let mut found = found.completed_from(info.spec, self.origin());
                found.hide_like(info.spec, self.target());
                vec![self.put(&found, notes, vault)?]
            }
            Recovery::Absent if self.verb() == Verb::Create => self.rollback(),
            Recovery::Absent => vec![Record::Remove(self.id.clone())],
            Recovery::Running(_) | Recovery::Ambiguous(_) => Vec::new(),
        })
    }

    /// A half-made update may have set either declaration's fields, and refer to either's resources.
    fn open_notes(&self) -> Notes {
        let mut notes = self.notes.clone();
        if let Some(Object { notes: old, .. }) =
            self.previous.as_ref().filter(|_| self.verb() == Verb::Update)
        {
            notes.managed = notes.managed.union(&old.managed);
            notes.dependencies.extend_from_slice(&old.dependencies);
            notes.dependencies.sort();
            notes.dependencies.dedup();
            notes.revision.clone_from(&old.revision);
            notes.unfinished = old.unfinished;
        }
        // The deletion that made room may still be staged, and this intent takes the place of its.
        let staged = self.previous.as_ref().and_then(|previous| previous.notes.intent.as_ref());
        let staged = staged.filter(|_| self.kind.info().commit_group.is_some());
        notes.intent = Some(Box::new(OpenIntent {
            verb: self.verb(),
            token: self.token.clone(),
            checkpoint: staged.map_or(Json::Null, |intent| intent.checkpoint.clone()),
        }));
        notes
    }

    fn put(&self, data: &Data, notes: Notes, vault: &Vault) -> Result<Record> {
        Ok(Record::Put(
            self.id.clone(),
            object(&self.id, self.kind, &self.link, data, notes, vault)?,
        ))
    }
}

pub(super) fn object(
    id: &ObjectId,
    kind: &dyn ResourceKind,
    link: &Link,
    data: &Data,
    notes: Notes,
    vault: &Vault,
) -> Result<Object> {
    let info = kind.info();
    Ok(Object {
        provider: link.name.clone(),
        schema_version: info.schema_version,
        attributes: vault.attributes(info.spec, data, &id.address)?,
        notes: Notes { platform: link.platform.clone(), kept: data.kept(info.spec), ..notes },
    })
}
