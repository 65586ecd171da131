//! The two ways to share catalog content with a project: entitlements, and the policies that
//! replace them.

use serde::Deserialize;
use serde_json::{Value, json};

use super::catalog::common_fields;
use super::route::{Call, Reply, Route, empty, ok, reply, route};
use crate::vra::model::State;
use crate::vra::model::access::Needs::BrokerAdministrator;
use crate::vra::model::catalog::{BLUEPRINT_TYPE, Entitlement, Policy, SHARING_POLICY};
use crate::vra::wire::error::{ApiError, Result, bad_request, given, required};
use crate::vra::wire::paging::Style;
use crate::vra::wire::{compact, extend};

pub const ENTITLEMENT_ROUTES: &[Route] = &[
    route("GET", "admin/entitlements", BrokerAdministrator, list_entitlements),
    route("POST", "admin/entitlements", BrokerAdministrator, create_entitlement),
    route("DELETE", "admin/entitlements/{uuid}", BrokerAdministrator, delete_entitlement),
];

pub const POLICY_ROUTES: &[Route] = &[
    route("GET", "policies", BrokerAdministrator, list_policies),
    route("POST", "policies", BrokerAdministrator, save_policy),
    route("GET", "policies/{uuid}", BrokerAdministrator, read_policy),
    route("DELETE", "policies/{uuid}", BrokerAdministrator, delete_policy),
];

/// The `type` of a source and of an item. The two APIs spell them differently.
const ENTITLEMENT_TYPES: [&str; 2] = ["CatalogSourceIdentifier", "CatalogItemIdentifier"];
const POLICY_TYPES: [&str; 2] = ["CATALOG_SOURCE_IDENTIFIER", "CATALOG_ITEM_IDENTIFIER"];

#[derive(Deserialize)]
struct Shared {
    id: String,
    #[serde(rename = "type")]
    kind: String,
}

impl Shared {
    fn check(&self, state: &State, [source, item]: [&str; 2]) -> Result<()> {
        match &self.kind {
            kind if kind == source => state.catalog.sources.get(&self.id).map(drop),
            kind if kind == item => state.catalog.items.get(&self.id).map(drop),
            kind => Err(bad_request(format!("Type '{kind}' is neither {source} nor {item}"))),
        }
    }
}

fn show_entitlement(state: &State, entitlement: &Entitlement) -> Value {
    let id = &entitlement.content_id;
    let definition = match state.catalog.sources.name_of(id) {
        Some(name) => json!({
            "id": id,
            "type": "CatalogSourceIdentifier",
            "name": name,
            "sourceType": BLUEPRINT_TYPE,
            "numItems": state.catalog.items_of(id).count(),
        }),
        None => {
            json!({"id": id, "type": "CatalogItemIdentifier", "name": state.catalog.items.name_of(id)})
        }
    };
    json!({"id": entitlement.meta.id, "projectId": entitlement.project_id, "definition": compact(definition)})
}

fn list_entitlements(call: &Call, state: &mut State) -> Result<Reply> {
    let all = state.catalog.entitlements.oldest_first().into_iter();
    let found = all.filter(|entitlement| call.query.is("projectId", &entitlement.project_id));
    ok(found.map(|entitlement| show_entitlement(state, entitlement)).collect())
}

fn create_entitlement(call: &Call, state: &mut State) -> Result<Reply> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Body {
        project_id: String,
        definition: Shared,
    }
    let body: Body = call.body()?;
    state.projects.get(&body.project_id)?;
    body.definition.check(state, ENTITLEMENT_TYPES)?;
    let (id, is_new) = state.entitle(&body.project_id, &body.definition.id);
    reply(
        if is_new { 201 } else { 200 },
        show_entitlement(state, state.catalog.entitlements.get(&id)?),
    )
}

fn delete_entitlement(call: &Call, state: &mut State) -> Result<Reply> {
    state.catalog.entitlements.remove(call.id())?;
    empty(204)
}

fn show_policy(state: &State, policy: &Policy) -> Value {
    let mut shown = common_fields(&policy.meta);
    extend(&mut shown, policy.fields.clone());
    let fields =
        json!({"typeId": SHARING_POLICY, "orgId": state.org_id, "projectId": policy.project_id});
    extend(&mut shown, fields);
    shown
}

fn list_policies(call: &Call, state: &mut State) -> Result<Reply> {
    let with_definition = call.query.flag("expandDefinition")? == Some(true);
    let found = state.catalog.policies.iter().filter(|policy| {
        let texts = [&*policy.meta.name].into_iter().chain(policy.fields["description"].as_str());
        call.query.finds("search", texts) && call.query.is("typeId", SHARING_POLICY)
    });
    ok(call.pager(Style::Spring).sorted(found, "name", |policy| {
        let mut shown = show_policy(state, policy);
        if !with_definition {
            shown["definition"] = Value::Null;
        }
        compact(shown)
    })?)
}

fn check_definition(state: &State, definition: &Value) -> Result<()> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Definition {
        entitled_users: Vec<Grant>,
    }
    #[derive(Deserialize)]
    struct Grant {
        items: Vec<Shared>,
        principals: Vec<Value>,
    }
    let definition = Definition::deserialize(definition)
        .map_err(|error| bad_request(format!("Invalid policy definition: {error}")))?;
    for Grant { items, principals } in &definition.entitled_users {
        if principals.is_empty() {
            return Err(bad_request("Invalid policy definition: 'principals' must not be empty"));
        }
        items
            .iter()
            .try_for_each(|item| item.check(state, POLICY_TYPES))
            .map_err(ApiError::in_body)?;
    }
    Ok(())
}

/// Creates a policy, or with an id updates one.
fn save_policy(call: &Call, state: &mut State) -> Result<Reply> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Body {
        id: Option<String>,
        name: Option<String>,
        description: Option<String>,
        type_id: String,
        project_id: Option<String>,
        enforcement_type: Option<String>,
        definition: Value,
    }
    call.query.not_simulated(&["dryRun"])?;
    let body: Body = call.body()?;
    if body.type_id != SHARING_POLICY {
        return Err(ApiError::not_simulated(&format!("policies of type '{}'", body.type_id)));
    }
    check_definition(state, &body.definition)?;
    let project_id = given(body.project_id);
    project_id.iter().try_for_each(|id| state.require_project(id))?;
    let mut meta = state.clock.meta(&required("name", body.name)?);
    if let Some(id) = given(body.id) {
        let old = state.catalog.policies.get(&id).map_err(ApiError::in_body)?;
        (meta.id, meta.created) = (id, old.meta.created);
    }
    let fields = json!({
        "description": given(body.description),
        "enforcementType": given(body.enforcement_type).unwrap_or("HARD".into()),
        "definition": body.definition,
    });
    let id = state.catalog.policies.insert(Policy { meta, project_id, fields });
    reply(201, show_policy(state, state.catalog.policies.get(&id)?))
}

fn read_policy(call: &Call, state: &mut State) -> Result<Reply> {
    ok(show_policy(state, state.catalog.policies.get(call.id())?))
}

fn delete_policy(call: &Call, state: &mut State) -> Result<Reply> {
    state.catalog.policies.remove(call.id())?;
    empty(204)
}
