//! A stand-in for a server of the `http` protocol. It behaves as GitLab's source says that it does.

use base64::prelude::*;
use md5::{Digest, Md5};
use serde_json::{Value as Json, json};

use super::MARKER;
use super::server::{Reply, Request, Server, Service, reply};

const PATH: &str = "/api/v4/projects/7/terraform/state/lab";
const RECORD: [&str; 7] = ["ID", "Operation", "Info", "Who", "Version", "Created", "Path"];

#[derive(Default)]
pub struct GitLab {
    pub state: Vec<u8>,
    pub lock: Option<Json>,
    pub serials: Vec<u64>,
    /// Like simpler servers: it takes `LOCK` and `UNLOCK`, and checks no id.
    pub is_lax: bool,
}

impl Server<GitLab> {
    pub fn address(&self) -> String {
        format!("{}{PATH}", self.url)
    }

    pub fn settings(&self) -> Json {
        let lock = format!("{}/lock", self.address());
        let mut settings = json!({
            "address": self.address(), "lock_address": lock, "unlock_address": lock,
            "username": "ops", "password": MARKER,
        });
        if !self.service().is_lax {
            settings["lock_method"] = "POST".into();
            settings["unlock_method"] = "DELETE".into();
        }
        settings
    }
}

impl GitLab {
    fn is_held_by(&self, id: Option<&str>) -> bool {
        self.is_lax || self.lock.as_ref().and_then(|lock| lock["ID"].as_str()) == id
    }

    fn write(&mut self, request: &Request, state: &Json) -> Reply {
        let Some(serial) = state["serial"].as_u64() else { return reply(422, "") };
        // GitLab does not rescue this fault.
        if !self.is_held_by(request.query.get("ID").map(String::as_str)) {
            return reply(500, r#"{"message":"500 Internal Server Error"}"#);
        }
        if self.serials.contains(&serial) {
            return reply(422, r#"{"message":"that version exists"}"#);
        }
        self.serials.push(serial);
        self.state = request.body.clone();
        reply(200, "")
    }

    fn take_lock(&mut self, record: Json) -> Reply {
        if RECORD.iter().any(|field| !record[field].is_string()) {
            return reply(400, r#"{"error":"a field is missing"}"#);
        }
        let status = if self.lock.is_some() { 409 } else { 200 };
        reply(status, self.lock.get_or_insert(record).to_string())
    }
}

impl Service for GitLab {
    fn answer(&mut self, request: &Request) -> Reply {
        let login = format!("Basic {}", BASE64_STANDARD.encode(format!("ops:{MARKER}")));
        let given = request.header("authorization").unwrap_or_default();
        if given != login {
            let echo = BASE64_STANDARD.decode(given.trim_start_matches("Basic ")).unwrap();
            let message = format!("who is {}?", String::from_utf8_lossy(&echo));
            return reply(401, json!({ "message": message }).to_string());
        }
        let checksum = BASE64_STANDARD.encode(Md5::digest(&request.body));
        if !request.body.is_empty() && request.header("content-md5") != Some(&checksum) {
            return reply(400, "");
        }
        let body: Json = serde_json::from_slice(&request.body).unwrap_or_default();
        match (request.method.as_str(), request.path.strip_prefix(PATH), self.is_lax) {
            ("GET", Some(""), true) if self.state.is_empty() => reply(404, ""),
            ("GET", Some(""), false) if self.state.is_empty() => reply(204, ""),
            ("GET", Some(""), _) => reply(200, self.state.clone()),
            ("POST", Some(""), _) => self.write(request, &body),
            ("POST", Some("/lock"), false) | ("LOCK", Some("/lock"), true) => self.take_lock(body),
            ("DELETE", Some("/lock"), false) | ("UNLOCK", Some("/lock"), true) => {
                if body["ID"].is_string() && !self.is_held_by(body["ID"].as_str()) {
                    return reply(409, "");
                }
                self.lock = None;
                reply(200, "")
            }
            _ => reply(404, r#"{"error":"404 Not Found"}"#),
        }
    }
}
