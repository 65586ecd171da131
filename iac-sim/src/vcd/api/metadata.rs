//! Requests on metadata.

use super::{Call, Reply};
use crate::vcd::model::metadata::Entry;
use crate::vcd::wire::error::{ApiError, Result};
use crate::vcd::wire::read::Node;

impl Call<'_> {
    pub(super) fn metadata(&mut self, id: &str, rest: &[&str]) -> Result<Reply> {
        self.state.name_of(id).ok_or_else(|| ApiError::no_access(id))?;
        let (is_system, key) = match rest {
            [] => (false, None),
            [key] | ["GENERAL", key] => (false, Some(*key)),
            ["SYSTEM", key] => (true, Some(*key)),
            _ => return Err(ApiError::unknown_path()),
        };
        let existing = |key: &str| {
            let mut entries = self.state.metadata(id).into_iter();
            entries.find(|entry| entry.key == key && entry.is_system == is_system).ok_or_else(
                || ApiError::new(403, format!("There is no metadata with the key \"{key}\".")),
            )
        };
        let entries = match (self.method, key) {
            ("GET", None) => {
                return Ok(Reply::Xml(
                    "metadata",
                    self.view().metadata(id, self.state.metadata(id)),
                ));
            }
            ("GET", Some(key)) => {
                let value = self.view().metadata_entry(&existing(key)?, false);
                return Ok(Reply::Xml("metadata.value", value));
            }
            ("POST", None) => self.body("Metadata", "metadata", |root| {
                let read = |entry: Node| read_entry(entry, entry.required("Key")?.content(), false);
                root.children("MetadataEntry").map(read).collect()
            })?,
            ("PUT", Some(key)) => vec![self.body("MetadataValue", "metadata.value", |root| {
                read_entry(root, key.to_owned(), is_system)
            })?],
            ("DELETE", Some(key)) => vec![existing(key)?],
            _ => return Err(ApiError::bare(405)),
        };
        entries.iter().try_for_each(Entry::check)?;
        self.state.own_metadata(id)?;
        let (id, deletes) = (id.to_owned(), self.method == "DELETE");
        let job = self.state.admit(
            if deletes { "metadataDelete" } else { "metadataUpdate" },
            &id,
            &[],
            &[],
        )?;
        Ok(Reply::Task(self.state.start(job, move |state| {
            if deletes {
                state.own_metadata(&id)?.retain(|key, _| entries.iter().all(|it| it.key != *key));
                return Ok(());
            }
            state.merge_metadata(&id, entries)
        })))
    }
}

fn read_entry(entry: Node, key: String, in_system_path: bool) -> Result<Entry> {
    let typed = entry.required("TypedValue")?;
    let kind = typed.required_attr("xsi:type")?;
    Ok(Entry {
        key,
        value: typed.required("Value")?.content(),
        kind: kind.rsplit(':').next().unwrap_or(kind).to_owned(),
        is_system: in_system_path || entry.text("Domain").is_some_and(|domain| domain == "SYSTEM"),
    })
}
