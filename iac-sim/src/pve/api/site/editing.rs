//! The habits that all endpoints share which edit a configuration file.

use aws_lc_rs::digest::{self, SHA1_FOR_LEGACY_USE_ONLY};
use serde_json::Value;

use crate::pve::api::route::Reply;
use crate::pve::model::record::{Record, is_among, is_truthy};
use crate::pve::wire::error::{ApiError, Result, fail};
use crate::pve::wire::formats::CONFIG_ID;
use crate::pve::wire::params::Params;
use crate::pve::wire::schema::{Field, Kind, optional};

pub const COMMENT: Field = optional("comment", Kind::Text);
pub const DIGEST: Field = optional("digest", Kind::Text).longest(64);
pub const DELETE: Field = optional("delete", Kind::List(&CONFIG_ID));
pub const DONE: Result<Reply> = Ok(Reply::Data(Value::Null));

/// The keys that one type of section has, between spaces.
#[derive(Clone, Copy)]
pub struct Section {
    pub required: &'static str,
    pub optional: &'static str,
}

impl Section {
    fn knows(self, key: &str) -> bool {
        is_among(self.required, key) || is_among(self.optional, key)
    }

    pub fn check_changes(self, changes: &Record) -> Result<()> {
        match changes.keys().find(|key| !self.knows(key)) {
            Some(key) => fail!("unexpected property '{key}'"),
            None => check_single_lines(changes),
        }
    }

    pub fn check_new(self, record: &Record) -> Result<()> {
        self.check_changes(record)?;
        match self.required.split_whitespace().find(|key| !record.contains_key(*key)) {
            Some(key) => fail!("missing value for required option '{key}'"),
            None => Ok(()),
        }
    }

    /// Deletes what the parameter `delete` lists, and sets `changes`.
    pub fn apply(self, record: &mut Record, changes: &Record, params: &Params) -> Result<()> {
        self.check_changes(changes)?;
        for key in params.list("delete") {
            if !self.knows(key) {
                fail!("no such option '{key}'");
            } else if is_among(self.required, key) {
                fail!("unable to delete required option '{key}'");
            } else if changes.contains_key(key) {
                fail!("cannot set and delete property '{key}' at the same time!");
            }
            record.remove(key);
        }
        record.update(changes);
        record.tidy();
        Ok(())
    }
}

pub fn check_single_lines(record: &Record) -> Result<()> {
    if record.values().any(|value| value.contains(['\n', '\r'])) {
        fail!("property contains a line feed");
    }
    Ok(())
}

pub fn refuse<T>(parameter: &str, why: impl Into<String>) -> Result<T> {
    Err(ApiError::parameter(parameter, why))
}

pub fn sha1(text: &str) -> String {
    hex::encode(digest::digest(&SHA1_FOR_LEGACY_USE_ONLY, text.as_bytes()))
}

/// Stands for the digest of a file with this content.
pub fn file_digest(content: &impl std::fmt::Debug) -> String {
    sha1(&format!("{content:?}"))
}

pub fn check_digest(params: &Params, current: &str) -> Result<()> {
    if params.get("digest").is_some_and(|given| is_truthy(given) && given != current) {
        fail!("detected modified configuration - file changed by other user? Try again.");
    }
    Ok(())
}

/// Changes a file wholly or not at all. Any error becomes a 500 that starts with `failure`, even
/// one about a parameter.
pub fn edit<F: Clone, T>(
    file: &mut F,
    failure: &str,
    change: impl FnOnce(&mut F) -> Result<T>,
) -> Result<T> {
    let mut copy = file.clone();
    let result = change(&mut copy).map_err(|error| {
        let text = error.to_string().replacen("verification failed. ", "verification failed.\n", 1);
        ApiError::failed(format!(
            "{failure}: {}",
            text.replacen("is invalid. ", "is invalid.\n", 1)
        ))
    })?;
    *file = copy;
    Ok(result)
}
