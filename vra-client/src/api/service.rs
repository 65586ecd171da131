//! What differs between the services behind one vRA address.

use iac_core::http::Method;

/// Without one the server picks its newest, whose shapes we may not know.
pub(super) fn api_version(path: &[String]) -> Option<&'static str> {
    match path.first()?.as_str() {
        "blueprint" | "properties" => Some("2019-09-12"),
        "catalog" | "deployment" | "policy" => Some("2020-08-25"),
        "iaas" => Some("2021-07-15"),
        "content" | "project-service" => Some("2019-01-15"),
        _ => None,
    }
}

/// The role that a caller who was refused probably lacks.
pub(super) fn role(method: Method, path: &[String]) -> Option<&'static str> {
    let path: Vec<&str> = path.iter().map(String::as_str).collect();
    Some(match path.as_slice() {
        ["catalog", _, "admin", ..] | ["policy", ..] => "Service Broker Administrator",
        ["catalog" | "deployment" | "project-service", ..] => "Service Broker User",
        ["content", _, "sources", ..] | ["iaas", ..] if method != Method::Get => {
            "Cloud Assembly Administrator"
        }
        ["blueprint" | "properties" | "content" | "iaas", ..] => "Cloud Assembly User",
        _ => return None,
    })
}

/// Whether requests or replies there can hold inputs, which may be secrets under any name.
pub(super) fn carries_inputs(path: &[String]) -> bool {
    path.first().is_some_and(|service| service == "deployment")
        || path.iter().any(|part| matches!(part.as_str(), "blueprint-requests" | "request"))
}
