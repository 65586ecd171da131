//! One call: its URL and body, and the reading of its reply.

use std::fmt;

use iac_core::Secret;
use iac_core::http::{self, Method, Request, Response, Verdict};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use url::Url;

use super::{Error, Result, service};

/// Fields whose contents are the user's, and are passed on untouched.
const FREE_FORM: [&str; 3] = ["inputs", "properties", "schema"];

#[derive(Clone)]
pub(super) struct Call {
    method: Method,
    path: Vec<String>,
    query: Vec<(String, String)>,
    body: Body,
    effect: Effect,
    credential: Option<Secret>,
}

#[derive(Clone)]
enum Body {
    None,
    Json(Json),
    Form(Vec<(String, String)>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    None,
    Repeatable,
    Once,
}

impl Call {
    pub(super) fn new(method: Method, path: &[&str]) -> Self {
        Self {
            method,
            path: path.iter().map(|part| (*part).to_owned()).collect(),
            query: Vec::new(),
            body: Body::None,
            effect: if method == Method::Get { Effect::None } else { Effect::Once },
            credential: None,
        }
    }

    pub(super) fn get(path: &[&str]) -> Self {
        Self::new(Method::Get, path)
    }

    pub(super) fn post(path: &[&str]) -> Self {
        Self::new(Method::Post, path)
    }

    pub(super) fn query(mut self, name: &str, value: impl fmt::Display) -> Self {
        self.query.push((name.to_owned(), value.to_string()));
        self
    }

    /// Adds the parameter once for each of `values`.
    pub(super) fn each(self, name: &str, values: impl IntoIterator<Item: fmt::Display>) -> Self {
        values.into_iter().fold(self, |call, value| call.query(name, value))
    }

    /// Fields that are null are left out.
    pub(super) fn json(self, mut body: Json) -> Self {
        drop_nulls(&mut body);
        Self { body: Body::Json(body), ..self }
    }

    pub(super) fn form(self, pairs: &[(&str, &str)]) -> Self {
        let pairs = pairs.iter().map(|&(name, value)| (name.to_owned(), value.to_owned()));
        Self { body: Body::Form(pairs.collect()), ..self }
    }

    /// Marks a write that does no more when sent twice.
    pub(super) fn repeatable(self) -> Self {
        Self { effect: Effect::Repeatable, ..self }
    }

    /// Marks a `POST` that only asks a question.
    pub(super) fn harmless(self) -> Self {
        Self { effect: Effect::None, ..self }
    }

    pub(super) fn login(self, credential: &Secret) -> Self {
        Self { credential: Some(credential.clone()), ..self.harmless() }
    }

    /// Reads a reply leniently: a null is an absent field, and unknown fields are ignored.
    pub(super) fn decode<T: DeserializeOwned>(&self, mut reply: Json) -> Result<T> {
        drop_nulls(&mut reply);
        serde_json::from_value(reply).map_err(|cause| {
            // Serde quotes a value of the wrong type, which may be an input.
            let cause = cause.to_string();
            let problem = cause.rfind("expected ").map_or(&*cause, |start| &cause[start..]);
            Error::unexpected_reply(self, problem).uncertain_if(self.effect != Effect::None)
        })
    }

    fn request(&self, base: &Url, token: Option<&Secret>) -> Result<Request> {
        if let Some(part) = self.path.iter().find(|part| matches!(part.as_str(), "" | "." | "..")) {
            return Err(Error::invalid(format!("{self}: {part:?} is not a name or an id")));
        }
        let mut url = base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            // The URL parser drops tabs and line ends, which would name another object.
            if self.path.iter().any(|part| part.contains(char::is_control)) {
                return Err(Error::invalid(format!("{self}: a name holds a control character")));
            }
            segments.clear().extend(&self.path);
        }
        let version = service::api_version(&self.path).map(|version| ("apiVersion", version));
        let mut request = Request::new(self.method, url)
            .query(borrowed(&self.query).chain(version))
            .header("Accept", "application/json")
            .idempotent(self.effect != Effect::Once);
        if let Some(token) = token {
            request = request.secret_header("Authorization", format!("Bearer {}", token.expose()));
        }
        if self.credential.is_some() || service::carries_inputs(&self.path) {
            request = request.sensitive();
        }
        Ok(match &self.body {
            Body::None => request,
            Body::Json(body) => request.json(body),
            Body::Form(pairs) => request.form(borrowed(pairs)),
        })
    }

    fn refusal(&self, response: &Response, token: Option<&Secret>) -> Error {
        let secrets = self.credential.iter().chain(token).map(|secret| secret.expose().as_str());
        let error = Error::of_response(self.to_string(), response, &secrets.collect::<Vec<_>>());
        match service::role(self.method, &self.path) {
            Some(role) if error.is_permission_denied() && token.is_some() => error.with_detail(
                format!("The user probably lacks the role {role}, or is not in the project."),
            ),
            _ => error,
        }
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} /{}", self.method, self.path.join("/"))
    }
}

pub(super) struct Transport {
    pub http: http::Client,
    pub base: Url,
}

impl Transport {
    /// The reply's JSON, which is null if it has no body.
    pub(super) async fn send(&self, call: &Call, token: Option<&Secret>) -> Result<Json> {
        let writes = call.effect != Effect::None;
        let request = call.request(&self.base, token)?;
        let response = self.http.send_judged(&request, &judge).await.map_err(|error| {
            let uncertain = writes && error.is_uncertain();
            match error.response() {
                Some(response) => call.refusal(response, token),
                None => Error::of_transport(error),
            }
            .uncertain_if(uncertain)
        })?;
        if !response.is_success() {
            return Err(call.refusal(&response, token));
        }
        if response.body().trim_ascii().is_empty() {
            return Ok(Json::Null);
        }
        // The caller knows whether it needs the body, and `decode` reports one that is not JSON.
        Ok(serde_json::from_slice(response.body()).unwrap_or(Json::Bool(false)))
    }
}

fn judge(response: &Response) -> Verdict {
    let asks_for_retry = || {
        let body: Json = serde_json::from_slice(response.body()).unwrap_or_default();
        body["details"].as_array().is_some_and(|details| details.contains(&"SHOULD_RETRY".into()))
    };
    match Verdict::of(response) {
        Verdict::Final if response.status() >= 400 && asks_for_retry() => Verdict::NotPerformed,
        verdict => verdict,
    }
}

fn borrowed(pairs: &[(String, String)]) -> impl Iterator<Item = (&str, &str)> {
    pairs.iter().map(|(name, value)| (name.as_str(), value.as_str()))
}

fn drop_nulls(json: &mut Json) {
    match json {
        Json::Array(items) => items.iter_mut().for_each(drop_nulls),
        Json::Object(fields) => fields.retain(|name, value| {
            if !FREE_FORM.contains(&name.as_str()) {
                drop_nulls(value);
            }
            !value.is_null()
        }),
        _ => {}
    }
}
