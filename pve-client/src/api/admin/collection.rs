//! The calls that all kinds of entry have in common.

use std::fmt;

use iac_core::http::Method;
use serde_json::Value;

use crate::api::call::Call;
use crate::api::reply::{self, Fields, Reply};
use crate::api::{Client, Error, Params, Result};

/// How one kind of entry differs from the others on the wire.
pub(super) struct Layout<T> {
    /// The field that names an entry.
    pub id_key: &'static str,
    pub addressing: Addressing,
    /// Whether options are removed with `delete=`. If not, they are set to nothing.
    pub has_delete: bool,
    /// Pieces of the messages which say that an entry does not exist.
    pub absent: &'static [&'static str],
    pub parse: fn(String, &Value) -> Option<T>,
}

/// Where a call names its entry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Addressing {
    /// In the path, other than to create it.
    Usual,
    Path,
    Parameter,
}

/// The entries of one kind, such as the [users](Client::users).
pub(crate) struct Collection<T: 'static> {
    client: Client,
    path: Vec<String>,
    layout: &'static Layout<T>,
}

impl<T> Collection<T> {
    pub(super) fn new(client: &Client, path: &[&str], layout: &'static Layout<T>) -> Self {
        let path = path.iter().map(|&segment| segment.to_owned()).collect();
        Self { client: client.clone(), path, layout }
    }

    fn call(&self, method: Method, id: Option<&str>, params: &Params) -> Call {
        let mut path: Vec<&str> = self.path.iter().map(String::as_str).collect();
        let is_in_path = match self.layout.addressing {
            Addressing::Usual => method != Method::Post,
            other => other == Addressing::Path,
        };
        path.extend(id.filter(|_| is_in_path));
        let params = params.clone().with_some(self.layout.id_key, id.filter(|_| !is_in_path));
        Call::new(method, &path).params(params)
    }

    fn is_absent(&self, error: &Error) -> bool {
        let mut texts = error.parameter_errors().map(|(_, why)| why).chain([error.message()]);
        matches!(error.status(), Some(400 | 500))
            && texts.any(|text| self.layout.absent.iter().any(|piece| text.contains(piece)))
    }

    /// The entries that the caller may see, in order of id.
    pub(crate) async fn list(&self) -> Result<Vec<T>> {
        let Layout { id_key, parse, .. } = self.layout;
        self.client.send(self.call(Method::Get, None, &Params::new())).await?.parse(|data| {
            let mut entries: Vec<&Value> = data.as_array()?.iter().collect();
            entries.sort_by_key(|entry| entry.text(id_key));
            entries.into_iter().map(|entry| parse(entry.text(id_key)?, entry)).collect()
        })
    }

    /// The entry `id`, or `None` if the server says that there is none.
    pub(crate) async fn get(&self, id: &str) -> Result<Option<T>> {
        match self.client.send(self.call(Method::Get, Some(id), &Params::new())).await {
            Ok(reply) => reply.parse(|data| {
                let entry = Some(data.get(0).unwrap_or(data)).filter(|entry| entry.is_object())?;
                (self.layout.parse)(id.to_owned(), entry).map(Some)
            }),
            Err(error) if self.is_absent(&error) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Adds the entry `id`.
    pub(crate) async fn create(&self, id: &str, options: &Params) -> Result<()> {
        self.post(id, options).await.map(drop)
    }

    pub(super) async fn post(&self, id: &str, options: &Params) -> Result<Reply> {
        let call = self.call(Method::Post, Some(id), options);
        // The reply to a new token holds its secret.
        let is_token = self.layout.addressing == Addressing::Path;
        self.client.send(if is_token { call.sensitive() } else { call }).await
    }

    /// Sets some options of the entry `id` and removes others. The rest are untouched.
    pub(crate) async fn update(&self, id: &str, set: &Params, remove: &[&str]) -> Result<()> {
        let mut params = set.clone();
        match self.layout.has_delete {
            true => params.extend((!remove.is_empty()).then(|| ("delete", remove.join(",")))),
            false => params.extend(remove.iter().map(|key| (*key, ""))),
        }
        self.client.send(self.call(Method::Put, Some(id), &params).idempotent()).await.map(drop)
    }

    /// Deletes the entry `id`, unless it is gone already.
    pub(crate) async fn delete(&self, id: &str) -> Result<()> {
        self.delete_with(id, &Params::new()).await
    }

    /// Like [`delete`](Self::delete), with parameters such as an HA resource's `purge`.
    pub(crate) async fn delete_with(&self, id: &str, params: &Params) -> Result<()> {
        match self.client.send(self.call(Method::Delete, Some(id), params).idempotent()).await {
            Err(error) if !self.is_absent(&error) => Err(error),
            _ => Ok(()),
        }
    }
}

impl<T> fmt::Debug for Collection<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Collection").field(&self.path.join("/")).finish()
    }
}

/// A list of names, sorted. It is text in some replies and an array in others.
pub(super) fn names(entry: &Value, key: &str) -> Vec<String> {
    let mut names: Vec<String> = match entry[key].as_array() {
        Some(items) => items.iter().filter_map(reply::text).collect(),
        None => entry.words(key),
    };
    names.sort();
    names
}

/// Free text, unless it is empty.
pub(super) fn remark(entry: &Value, key: &str) -> Option<String> {
    entry.text(key).map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
}
