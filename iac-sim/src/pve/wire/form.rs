//! Gathers a request's parameters from its body and query.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::error::{ApiError, Result};
use crate::server::{Request, multipart};

const LARGEST_BODY: usize = 512 * 1024;
const SECRETS: [&str; 7] = [
    "password",
    "confirmation-password",
    "cipassword",
    "otp",
    "tfa-challenge",
    "ticket",
    "CSRFPreventionToken",
];
const MASK: &str = "**********";

/// Parameters before validation.
pub type RawParams = BTreeMap<String, Value>;

pub fn parameters(request: &Request) -> Result<RawParams> {
    let mut params = body_parameters(request)?;
    params.extend(decode(&request.query));
    params.remove("_dc"); // The web interface's cache buster.
    Ok(params)
}

fn body_parameters(request: &Request) -> Result<RawParams> {
    if request.header("transfer-encoding").is_some() {
        return Err(ApiError::transport(501, "chunked transfer encoding not supported"));
    }
    let method = &request.method;
    if method != "POST" && method != "PUT" {
        if request.body.is_empty() {
            return Ok(RawParams::new());
        }
        return Err(ApiError::transport(501, format!("Unexpected content for method '{method}'")));
    }
    if is_upload(request) && !request.body.is_empty() {
        return upload_parameters(request);
    }
    if request.body.len() > LARGEST_BODY {
        return Err(ApiError::transport(501, "for data too large"));
    }
    let content_type = request.header("content-type").unwrap_or_default();
    match content_type.split([';', ',']).next().unwrap_or_default().trim() {
        "application/json" => serde_json::from_slice(&request.body)
            .map_err(|error| ApiError::transport(500, format!("malformed JSON string, {error}"))),
        "" | "application/x-www-form-urlencoded" => {
            Ok(decode(&String::from_utf8_lossy(&request.body)))
        }
        _ if request.body.is_empty() => Ok(RawParams::new()),
        other => {
            Err(ApiError::transport(506, format!("upload 'Content-Type '{other}' not implemented")))
        }
    }
}

pub fn is_upload(request: &Request) -> bool {
    let segments: Vec<_> = request.path.split('/').skip(3).collect();
    request.method == "POST" && matches!(segments[..], ["nodes", _, "storage", _, "upload"])
}

/// The server looks for each field in a fixed order, and drops whatever it passes on the way.
fn upload_parameters(request: &Request) -> Result<RawParams> {
    let refuse = |why: &str| Err(ApiError::transport(500, why));
    let content_type = request.header("content-type").unwrap_or_default();
    let Some(boundary) = multipart::boundary(content_type) else {
        return refuse(&format!("upload 'Content-Type '{content_type}' not implemented"));
    };
    let form = String::from_utf8_lossy(&request.body);
    let mut parts = &multipart::parts(&form, boundary)[..];
    let mut params = RawParams::new();
    for name in ["content", "checksum-algorithm", "checksum"] {
        if let Some(index) = parts.iter().position(|part| part.attribute("name") == Some(name)) {
            params.insert(name.into(), parts[index].value.into());
            parts = &parts[index + 1..];
        }
    }
    let file = parts.first().filter(|part| {
        request.file.is_some() && part.headers.starts_with("Content-Disposition: form-data; ")
    });
    match file.map(|part| (part.attribute("name"), part.attribute("filename"))) {
        Some((Some("filename"), Some(name))) if !name.is_empty() => {
            params.insert("filename".into(), name.trim().into());
            Ok(params)
        }
        Some((Some(other), _)) if other != "filename" => {
            refuse(&format!("wrong field name '{other}' for file upload, expected 'filename'"))
        }
        _ => refuse("upload failed"),
    }
}

/// Unlike a standard form, `;` separates too and a second `=` ends the value.
fn decode(form: &str) -> RawParams {
    let mut params = RawParams::new();
    for pair in form.split(['&', ';']).filter(|pair| !pair.is_empty()) {
        let mut parts = pair.split('=').map(|part| unescape(&part.replace('+', " ")));
        let key = parts.next().unwrap_or_default();
        let value = parts.next().map_or(Value::Null, Value::String);
        match params.entry(key) {
            Entry::Vacant(entry) => drop(entry.insert(value)),
            Entry::Occupied(entry) => match entry.into_mut() {
                Value::Array(values) => values.push(value),
                first => *first = Value::Array(vec![first.take(), value]),
            },
        }
    }
    params
}

pub fn unescape(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// Masks credentials in a form or in JSON, and leaves everything else as it was sent.
pub fn redact(text: &str) -> String {
    if !SECRETS.iter().chain(&["full-tokenid"]).any(|name| text.contains(name)) {
        return text.to_owned();
    }
    if text.trim_start().starts_with('{') {
        let Ok(mut json) = serde_json::from_str(text) else { return MASK.to_owned() };
        redact_json(&mut json);
        return json.to_string();
    }
    // Split on `&` alone: what follows an unescaped `;` in a password is still the password.
    let pairs = text.split('&').map(|pair| {
        let parts: Vec<_> = pair.split(';').collect();
        let secret = parts.iter().enumerate().find_map(|(index, part)| {
            let (key, _) = part.split_once('=')?;
            SECRETS.contains(&key).then(|| (index, format!("{key}={MASK}")))
        });
        match secret {
            Some((index, masked)) => [&parts[..index], &[masked.as_str()]].concat().join(";"),
            None => pair.to_owned(),
        }
    });
    pairs.collect::<Vec<_>>().join("&")
}

fn redact_json(json: &mut Value) {
    let is_new_token = json.get("full-tokenid").is_some();
    for (key, value) in json.as_object_mut().into_iter().flatten() {
        if SECRETS.contains(&key.as_str()) || (is_new_token && key == "value") {
            *value = MASK.into();
        } else {
            redact_json(value);
        }
    }
}
