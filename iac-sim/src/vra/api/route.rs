//! What an endpoint is made of, what it is given and what it can answer.

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::server::{Request, TaskFaults};
use crate::vra::model::State;
use crate::vra::model::access::Needs;
use crate::vra::wire::error::{ApiError, JSON, Result, bad_request};
use crate::vra::wire::is_uuid;
use crate::vra::wire::paging::{Pager, Style};
use crate::vra::wire::query::Query;

type Handler = fn(&Call, &mut State) -> Result<Reply>;

pub struct Route {
    pub method: &'static str,
    /// Below its service's base. `{uuid}` stands for an id, and `{}` for any segment.
    path: &'static str,
    pub needs: Needs,
    pub handler: Handler,
}

pub const fn route(
    method: &'static str,
    path: &'static str,
    needs: Needs,
    handler: Handler,
) -> Route {
    Route { method, path, needs, handler }
}

impl Route {
    /// The parameters in the path, if it is this route's.
    pub fn capture(&self, segments: &[String]) -> Option<Result<Vec<String>>> {
        let wanted: Vec<_> = self.path.split('/').collect();
        let pairs = wanted.iter().zip(segments);
        let fits = |(wanted, segment): (&&str, &String)| {
            wanted == segment || (wanted.starts_with('{') && !segment.is_empty())
        };
        (wanted.len() == segments.len() && pairs.clone().all(fits)).then(|| {
            let captured = pairs.filter(|(wanted, _)| wanted.starts_with('{'));
            let checked = captured.map(|(&wanted, segment)| match wanted {
                "{uuid}" => check_uuid(segment).map(|()| segment.to_lowercase()),
                _ => Ok(segment.clone()),
            });
            checked.collect()
        })
    }
}

pub fn check_uuid(text: &str) -> Result<()> {
    if is_uuid(text) { Ok(()) } else { Err(bad_request(format!("Invalid UUID string: {text}"))) }
}

pub struct Call<'a> {
    pub request: &'a Request,
    pub path: Vec<String>,
    pub query: Query,
    pub faults: &'a TaskFaults,
    pub largest_page: usize,
}

impl Call<'_> {
    /// The first parameter in the path.
    pub fn id(&self) -> &str {
        &self.path[0]
    }

    pub fn require_content_type(&self, wanted: &str) -> Result<()> {
        let sent = self.request.header("content-type").unwrap_or_default();
        if sent.split(';').next().is_some_and(|media| media.trim().eq_ignore_ascii_case(wanted)) {
            return Ok(());
        }
        Err(ApiError::new(415, format!("Content type '{sent}' not supported")))
    }

    pub fn body<T: DeserializeOwned>(&self) -> Result<T> {
        self.require_content_type(JSON)?;
        serde_json::from_slice(&self.request.body)
            .map_err(|error| bad_request(format!("JSON parse error: {error}")))
    }

    pub fn pager(&self, style: Style) -> Pager<'_> {
        Pager { query: &self.query, style, largest: self.largest_page }
    }
}

pub struct Reply {
    pub status: u16,
    pub body: Option<Value>,
}

pub fn reply(status: u16, body: Value) -> Result<Reply> {
    Ok(Reply { status, body: Some(body) })
}

pub fn ok(body: Value) -> Result<Reply> {
    reply(200, body)
}

pub fn empty(status: u16) -> Result<Reply> {
    Ok(Reply { status, body: None })
}
