//! `/cloudapi`: its routes, JSON bodies and listings.

mod fields;
mod groups;
mod networks;
mod roles;
mod rules;
mod tenant;

use serde_json::{Value, json};

use super::{Call, Reply};
use crate::vcd::wire::error::{ApiError, Result, require};
use crate::vcd::wire::filter::{Filter, compare};

const DEFAULT_PAGE_SIZE: usize = 25;
const LARGEST_PAGE: usize = 128;

impl Call<'_> {
    pub(super) fn cloud(&mut self, version: &str, path: &[&str]) -> Result<Reply> {
        match (version, path) {
            ("1.0.0" | "2.0.0", ["vdcComputePolicies", ..] | ["vdcs", _, "computePolicies"]) => {
                self.only("GET").and_then(|()| self.policies(path))
            }
            ("1.0.0", ["orgVdcNetworks", rest @ ..]) => self.networks(rest),
            ("1.0.0", ["firewallGroups", rest @ ..]) => self.groups(rest),
            ("1.0.0", ["edgeGateways", edge, "nat", "rules", rest @ ..]) => self.nat(edge, rest),
            ("1.0.0", ["edgeGateways", edge, "firewall", "rules", rest @ ..]) => {
                self.firewall(edge, rest)
            }
            ("1.0.0", ["roles", role, "rights"]) => {
                self.only("GET").and_then(|()| self.rights(role))
            }
            ("1.0.0", ["securityTags", "vm", vm]) => self.security_tags(vm),
            ("1.0.0", _) => self.only("GET").and_then(|()| self.tenant(path)),
            _ => Err(ApiError::unknown_path()),
        }
    }

    fn json_body(&self) -> Result<Value> {
        if !["application/json", "application/*+json"].contains(&&*self.content_type()) {
            return Err(ApiError::bare(415));
        }
        serde_json::from_slice(&self.request.body)
            .map_err(|error| ApiError::bad(format!("Bad request: {error}")))
    }

    fn entity_ref(&self, id: &str) -> Value {
        json!({"name": self.state.name_of(id), "id": id})
    }

    /// Above `largest` the request is refused. A configured cap only shortens the page.
    fn page_size(&self, largest: usize) -> Result<usize> {
        let size = self.count("pageSize", DEFAULT_PAGE_SIZE)?;
        require!(size <= largest, "Bad request: pageSize must be at most {largest}.");
        Ok(size.min(self.state.config.largest_page))
    }

    /// One page of those `values` that pass the filter, which may name `attributes`, `id` and `name`.
    fn listing(
        &self,
        values: impl Iterator<Item = Value>,
        attributes: &str,
        largest: usize,
    ) -> Result<Reply> {
        let filter = Filter::parse(&self.param("filter").unwrap_or_default())?;
        let (ascending, descending) = (self.param("sortAsc"), self.param("sortDesc"));
        let sorted_by = ascending.as_deref().or(descending.as_deref());
        for attribute in filter.attributes().into_iter().chain(sorted_by) {
            let mut known = attributes.split_whitespace().chain(["id", "name"]);
            require!(
                known.any(|it| it == attribute),
                "Bad request: unknown field \"{attribute}\"."
            );
        }
        let mut values: Vec<_> = values.filter(|value| self.passes(value, &filter)).collect();
        if let Some(attribute) = sorted_by {
            let key = |value: &Value| field(value, attribute).unwrap_or_default();
            values.sort_by(|left, right| compare(&key(left), &key(right)));
        }
        if ascending.is_none() && descending.is_some() {
            values.reverse();
        }
        let (page, size, total) = (self.count("page", 1)?, self.page_size(largest)?, values.len());
        let pages = total.div_ceil(size);
        let shown: Vec<_> =
            values.into_iter().skip((page - 1).saturating_mul(size)).take(size).collect();
        let body = json!({
            "resultTotal": total,
            "pageCount": pages,
            "page": page,
            "pageSize": size,
            "associations": null,
            "values": shown,
        });
        Ok(Reply::Json(body, (page < pages).then(|| self.url_with("page", page + 1))))
    }

    /// `_context` is any object that the value belongs to.
    fn passes(&self, value: &Value, filter: &Filter) -> bool {
        let owners = ["ownerRef.id", "connection.routerRef.id"].map(|path| field(value, path));
        let edge = owners[0].as_ref().and_then(|id| self.state.edges.lookup(id));
        let vdcs = match &owners[0] {
            Some(_) => Vec::from_iter(edge.map(|edge| edge.vdc.clone())),
            None => self.state.vdcs.iter().map(|vdc| vdc.id.clone()).collect(),
        };
        let mut contexts =
            owners.into_iter().flatten().chain(vdcs).chain([self.state.org.id.clone()]);
        contexts.any(|context| {
            filter.matches(&|path| {
                if path == "_context" { Some(context.clone()) } else { field(value, path) }
            })
        })
    }
}

/// The text at a path such as `ownerRef.id`.
fn field(value: &Value, path: &str) -> Option<String> {
    match path.split('.').fold(value, |value, key| &value[key]) {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    }
}

fn single(value: Value) -> Result<Reply> {
    Ok(Reply::Json(value, None))
}
