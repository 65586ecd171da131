//! The endpoints, and the steps that a request takes to reach one.

mod blueprint_requests;
mod blueprints;
mod catalog;
mod content;
mod deployments;
mod identity;
mod login;
mod projects;
mod requests;
mod route;
mod sharing;

use std::sync::Arc;
use std::time::Duration;

use percent_encoding::percent_decode_str;

use self::route::{Call, Reply, Route};
use super::Tenant;
use super::model::State;
use super::wire::error::{ApiError, JSON, Result, bad_request};
use super::wire::query::Query;
use super::wire::redact::redact;
use crate::Injection;
use crate::server::{Platform, Request, Response, TaskFaults};

struct Service {
    base: &'static str,
    /// The values of `apiVersion` that it takes.
    versions: &'static [&'static str],
    routes: &'static [&'static [Route]],
}

const fn service(
    base: &'static str,
    versions: &'static [&'static str],
    routes: &'static [&'static [Route]],
) -> Service {
    Service { base, versions, routes }
}

const SERVICES: &[Service] = &[
    service("/deployment/api/", &["2020-08-25"], &[deployments::ROUTES, requests::ROUTES]),
    service("/blueprint/api/", &["2019-09-12"], &[blueprints::ROUTES, blueprint_requests::ROUTES]),
    service("/catalog/api/", &["2020-08-25"], &[catalog::ROUTES, sharing::ENTITLEMENT_ROUTES]),
    service("/policy/api/", &["2020-08-25"], &[sharing::POLICY_ROUTES]),
    service("/content/api/", &["2019-01-15"], &[content::ROUTES]),
    service("/project-service/api/", &["2019-01-15"], &[projects::SERVICE_ROUTES]),
    service(
        "/iaas/api/",
        &["2021-07-15", "2019-01-15"],
        &[projects::IAAS_ROUTES, login::IAAS_ROUTES, identity::IAAS_ROUTES],
    ),
    service("/", &[], &[login::ROUTES, identity::ROUTES]),
];

impl Platform for Tenant {
    const NAME: &str = "vra";
    const BASE_PATH: &str = "";
    const IDLE_TIMEOUT: Duration = Duration::from_secs(60);

    async fn handle(self: Arc<Self>, request: &Request, mut faults: TaskFaults) -> Response {
        // Keeps a new task from ending while the hooks that come before it run.
        let hooks_ran = Injection::new();
        faults.holds.extend(faults.has_hooks().then(|| hooks_ran.clone()));
        let answer = {
            let mut state = self.state();
            let answer = answer(&mut state, request, &faults);
            state.clock.reads += u64::from(request.method == "GET");
            answer
        };
        if answer.is_ok() && request.method != "GET" {
            faults.run_hooks().await;
        }
        hooks_ran.cancel();
        match answer {
            Ok(Reply { status, body: None }) => Response::new(status),
            Ok(Reply { status, body: Some(body) }) => {
                Response::new(status).with_body(JSON, body.to_string())
            }
            Err(error) => error.into_response(request.path.starts_with("/iaas/")),
        }
    }

    fn error(status: u16, message: &str) -> Response {
        ApiError::new(status, message).into_response(false)
    }

    fn closes_connection(_status: u16, _served: u64) -> bool {
        false
    }

    fn redact(text: &str) -> String {
        redact(text)
    }
}

fn answer(state: &mut State, request: &Request, faults: &TaskFaults) -> Result<Reply> {
    // Not 404, which a client would take for "it has been deleted".
    let unknown = || ApiError::not_simulated(&format!("{} {}", request.method, request.path));
    let (service, rest) = SERVICES
        .iter()
        .find_map(|service| Some((service, request.raw_path.strip_prefix(service.base)?)))
        .ok_or_else(unknown)?;
    let decode = |segment| percent_decode_str(segment).decode_utf8_lossy().into_owned();
    let segments: Vec<_> = rest.split('/').map(decode).collect();
    let routes = service.routes.iter().copied().flatten();
    let (route, path) = routes
        .filter(|route| route.method == request.method)
        .find_map(|route| Some((route, route.capture(&segments)?)))
        .ok_or_else(unknown)?;

    state.authorize(request.header("authorization"), route.needs)?;
    let query = Query::parse(request.query.as_bytes());
    if let Some(version) = query.get("apiVersion")
        && !(service.versions.is_empty() || service.versions.contains(&version))
    {
        return Err(bad_request(format!("Unknown apiVersion '{version}'")));
    }
    let largest_page = state.config.largest_page;
    (route.handler)(&Call { request, path: path?, query, faults, largest_page }, state)
}
