//! What an endpoint is made of, what it is given and what it can answer.

use std::sync::Arc;

use serde_json::Value;

use crate::pve::model::State;
use crate::pve::wire::error::Result;
use crate::pve::wire::form::RawParams;
use crate::pve::wire::formats;
use crate::pve::wire::params::{Params, plain_text};
use crate::pve::wire::schema::{Field, Fields, Kind, optional, required};
use crate::pve::worker::{Job, Later, Worker, World, job};
use crate::server::Blob;

pub const NODE: &[Field] = &[required("node", formats::NODE)];
pub const VM: &[Field] = &[required("node", formats::NODE), required("vmid", formats::VMID)];
pub const DIGEST: Field = optional("digest", Kind::Text).longest(40);

type Handler = fn(&Call, &mut State) -> Result<Reply>;

pub struct Route {
    pub method: &'static str,
    path: &'static str,
    /// An ACL path with parameters in braces, and the privileges of which one is needed there.
    needs: Option<(&'static str, &'static [&'static str])>,
    pub fields: Fields,
    pub handler: Handler,
}

pub const fn route(
    method: &'static str,
    path: &'static str,
    fields: Fields,
    handler: Handler,
) -> Route {
    Route { method, path, needs: None, fields, handler }
}

impl Route {
    pub const fn needs(self, path: &'static str, any_of: &'static [&'static str]) -> Self {
        Self { needs: Some((path, any_of)), ..self }
    }

    pub const fn needs_on_vm(self, any_of: &'static [&'static str]) -> Self {
        self.needs("/vms/{vmid}", any_of)
    }

    /// The parameters in the path, if it is this route's.
    pub fn capture(&self, segments: &[&str]) -> Option<Vec<(&'static str, String)>> {
        let mut captured = Vec::new();
        let mut rest = segments;
        for wanted in self.path.split('/').skip(1) {
            let (segment, after) = rest.split_first()?;
            match wanted.strip_prefix('{').and_then(|name| name.strip_suffix('}')) {
                // These take the rest of the path, slashes and all.
                Some(name @ ("volume" | "cidr")) => {
                    captured.push((name, rest.join("/")));
                    return Some(captured);
                }
                Some(name) => captured.push((name, (*segment).to_owned())),
                None if wanted == *segment => {}
                None => return None,
            }
            rest = after;
        }
        rest.is_empty().then_some(captured)
    }

    pub fn check_privileges(&self, state: &State, user: &str, raw: &RawParams) -> Result<()> {
        let Some((path, any_of)) = self.needs else { return Ok(()) };
        let path = match path.split_once('{') {
            Some((parent, name)) => {
                parent.to_owned()
                    + &raw.get(name.trim_end_matches('}')).map(plain_text).unwrap_or_default()
            }
            None => path.to_owned(),
        };
        state.access.require(user, &path, any_of)
    }
}

/// A request that has passed every check that comes before its handler.
#[derive(Clone)]
pub struct Call {
    pub world: Arc<World>,
    pub user: String,
    pub params: Params,
    /// What an upload brought.
    pub file: Option<Blob>,
}

impl Call {
    pub fn node(&self) -> &str {
        self.params.text("node")
    }

    pub fn vmid(&self) -> u32 {
        self.params.number("vmid").unwrap_or_default()
    }

    pub fn owned(&self, name: &str) -> Option<String> {
        self.params.get(name).map(Into::into)
    }
}

pub enum Reply {
    Data(Value),
    /// Some items of a list, and how many it has in all.
    Page(Vec<Value>, usize),
    /// Data, and a diff of what is staged but not applied.
    WithChanges(Value, String),
    /// Data that has to be waited for.
    Later(Later<Value>),
    /// Work done within the request, which then answers null.
    Job(Job),
    Task(NewTask),
    /// A task whose id the caller is not told.
    UnnamedTask(NewTask),
    /// A task on another node than the path names.
    TaskOn(String, NewTask),
}

pub struct NewTask {
    pub kind: &'static str,
    pub id: String,
    pub job: Job,
    /// How many seconds the request waits for the task, and what it puts before the task's error.
    pub patience: Option<(u32, String)>,
}

pub fn data(value: impl Into<Value>) -> Result<Reply> {
    Ok(Reply::Data(value.into()))
}

pub fn list(items: impl IntoIterator<Item = Value>) -> Result<Reply> {
    data(Value::from_iter(items))
}

pub fn task<F>(
    kind: &'static str,
    id: impl ToString,
    work: impl FnOnce(Worker) -> F + Send + 'static,
) -> Result<Reply>
where
    F: Future<Output = Result<()>> + Send + 'static,
{
    Ok(Reply::Task(NewTask { kind, id: id.to_string(), job: job(work), patience: None }))
}

/// Proxmox leaves out what it does not have, and never writes null in an object.
pub fn without_nulls(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, value| !value.is_null());
    }
    object
}

/// Adds the members of one object to another.
pub fn merged(mut object: Value, more: Value) -> Value {
    if let (Some(members), Value::Object(more)) = (object.as_object_mut(), more) {
        members.extend(more);
    }
    without_nulls(object)
}
