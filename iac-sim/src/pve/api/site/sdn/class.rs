//! What controllers, zones, vnets and subnets have in common.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::pve::api::route::{Call, Reply, merged};
use crate::pve::api::site::editing::{DONE, Section, check_digest, file_digest};
use crate::pve::model::record::{Record, sorted_list};
use crate::pve::model::site::sdn::{Files, Sdn, Table};
use crate::pve::wire::error::{ApiError, Result, fail};
use crate::pve::wire::schema::{Fields, split_list};

pub struct Class {
    /// Also the parameter that holds an object's id.
    pub name: &'static str,
    /// What comes before the id when an object is missing.
    pub title: &'static str,
    pub fields: Fields,
    pub table: fn(&Files) -> &Table,
    pub table_mut: fn(&mut Files) -> &mut Table,
    /// The keys of each `type`.
    pub section: fn(&str) -> Section,
    /// Looks at an object before it is stored, and at what it was if it is not new.
    pub check: fn(&Files, &str, &mut Record, Option<&Record>) -> Result<()>,
}

impl Class {
    pub fn missing(&self, id: &str) -> ApiError {
        ApiError::failed(format!("{} '{id}' does not exist", self.title))
    }

    /// Staged objects, unless the call asks for the running ones or for the difference.
    pub fn view(&self, call: &Call, sdn: &Sdn) -> Vec<Value> {
        let (staged, running) = ((self.table)(&sdn.staged), (self.table)(&sdn.running));
        // Only the staged view has a digest. The others say null.
        let entry = |id: &String, mut object: Value, digest: Option<String>| {
            object[self.name] = id.as_str().into();
            object["digest"] = digest.into();
            object
        };
        if call.params.flag("pending") {
            let ids = BTreeSet::from_iter(staged.keys().chain(running.keys())).into_iter();
            return ids
                .map(|id| entry(id, self.compare(running.get(id), staged.get(id)), None))
                .collect();
        }
        let (table, digest) = match call.params.flag("running") {
            true => (running, None),
            false => (staged, Some(file_digest(staged))),
        };
        table.iter().map(|(id, it)| entry(id, it.to_json(self.fields), digest.clone())).collect()
    }

    pub fn find(&self, call: &Call, sdn: &Sdn) -> Result<Value> {
        let id = call.params.text(self.name);
        let object = self.view(call, sdn).into_iter().find(|object| object[self.name] == id);
        object.ok_or_else(|| self.missing(id))
    }

    /// The running values, with those that would change under `pending`.
    fn compare(&self, running: Option<&Record>, staged: Option<&Record>) -> Value {
        let mut shown = running.cloned().unwrap_or_default();
        let mut pending = Record::default();
        if let Some(staged) = staged {
            let deleted = shown.keys().filter(|key| !staged.contains_key(*key));
            pending.extend(deleted.map(|key| (key.clone(), "deleted".into())));
            for (key, value) in staged.iter() {
                if key == "type" || key == "vnet" {
                    shown.set(key, value);
                } else if shown.get(key) != Some(value) {
                    pending.set(key, value);
                }
            }
        }
        let state = match (running, staged) {
            _ if running == staged => return shown.to_json(self.fields),
            (None, _) => "new",
            (_, None) => "deleted",
            _ => "changed",
        };
        let mut changes = pending.to_json(self.fields);
        for (key, _) in pending.iter().filter(|(_, value)| *value == "deleted") {
            changes[key] = "deleted".into();
        }
        merged(shown.to_json(self.fields), json!({"state": state, "pending": changes}))
    }

    fn sent(&self, call: &Call) -> Record {
        let mut sent = Record::pick(&call.params, self.fields);
        for key in ["nodes", "exitnodes"] {
            if let Some(nodes) = sent.get_mut(key) {
                *nodes = sorted_list(split_list(nodes), ",");
            }
        }
        sent
    }

    fn failure(&self, verb: &str) -> String {
        format!("{verb} sdn {} object failed", self.name)
    }

    pub fn create(&self, call: &Call, sdn: &mut Sdn, id: &str) -> Result<Reply> {
        let (kind, mut object) = (call.params.get("type").unwrap_or(self.name), self.sent(call));
        (self.section)(kind).check_new(&object)?;
        object.set("type", kind);
        object.tidy();
        sdn.stage(call, &self.failure("create"), |files| {
            if (self.table)(files).contains_key(id) {
                fail!("sdn {} object ID '{id}' already defined", self.name);
            }
            (self.check)(files, id, &mut object, None)?;
            (self.table_mut)(files).insert(id.into(), object);
            Ok(())
        })?;
        DONE
    }

    pub fn update(&self, call: &Call, sdn: &mut Sdn) -> Result<Reply> {
        let id = call.params.text(self.name);
        sdn.stage(call, &self.failure("update"), |files| {
            let table = (self.table)(files);
            check_digest(&call.params, &file_digest(table))?;
            let old = table.get(id).ok_or_else(|| self.missing(id))?;
            let mut object = old.clone();
            (self.section)(old.text("type")).apply(&mut object, &self.sent(call), &call.params)?;
            (self.check)(files, id, &mut object, Some(old))?;
            (self.table_mut)(files).insert(id.into(), object);
            Ok(())
        })?;
        DONE
    }

    /// `check` is told whether the object was there.
    pub fn delete(
        &self,
        call: &Call,
        sdn: &mut Sdn,
        check: impl FnOnce(&Files, &str, bool) -> Result<()>,
    ) -> Result<Reply> {
        let id = call.params.text(self.name);
        sdn.stage(call, &self.failure("delete"), |files| {
            let existed = (self.table_mut)(files).remove(id).is_some();
            check(files, id, existed)
        })?;
        DONE
    }
}
