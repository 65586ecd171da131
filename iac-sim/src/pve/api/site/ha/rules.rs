//! HA rules, and the groups that they have replaced. Rules are checked, but move no guest.

use serde_json::{Value, json};

use super::feasibility::faults;
use super::{decode_comment, resources};
use crate::pve::api::route::{Call, Reply, Route, data, list, merged, route};
use crate::pve::api::site::editing::{COMMENT, DELETE, DIGEST, DONE, Section};
use crate::pve::api::site::editing::{check_digest, edit, file_digest};
use crate::pve::model::State;
use crate::pve::model::record::{Record, sorted_list};
use crate::pve::model::site::ha::Rules;
use crate::pve::wire::error::{Result, fail};
use crate::pve::wire::formats::CONFIG_ID;
use crate::pve::wire::schema::Kind::{self, List, OneOf, Text};
use crate::pve::wire::schema::{Field, flag, optional, pattern, required, split_list};

const TYPE: Kind = OneOf("node-affinity resource-affinity");
const SID: Kind = pattern!(r"[a-z]+:\S+", "value does not look like a valid ha resource id");
const NODE: Kind = pattern!(
    r"[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?(:\d+)?",
    "value does not look like a valid ha node"
);
const ID: &[Field] = &[required("rule", CONFIG_ID)];
const NEW: &[Field] = &[required("type", TYPE), required("resources", List(&SID))];
const RESOURCES: &[Field] = &[optional("resources", List(&SID))];
const DETAILS: &[Field] = &[
    COMMENT.longest(4096),
    optional("affinity", OneOf("positive negative")),
    optional("nodes", List(&NODE)),
    flag("disable"),
    flag("strict"),
];
const EDITS: &[Field] = &[required("type", TYPE), DELETE, DIGEST];
const FILTERS: &[Field] = &[optional("type", TYPE), optional("resource", Text)];
const GROUP: &[Field] = &[
    required("group", CONFIG_ID),
    optional("nodes", List(&NODE)),
    optional("type", OneOf("group")),
    flag("nofailback"),
    flag("restricted"),
    COMMENT,
    DELETE,
    DIGEST,
];
const ALL: &str = "/cluster/ha/rules";
const ONE: &str = "/cluster/ha/rules/{rule}";
const GROUPS: &str = "/cluster/ha/groups";
const ONE_GROUP: &str = "/cluster/ha/groups/{group}";
const AUDIT: &[&str] = &["Sys.Audit"];
const MODIFY: &[&str] = &["Sys.Console"];

pub const ROUTES: &[Route] = &[
    route("GET", ALL, &[FILTERS], index).needs("/", AUDIT),
    route("POST", ALL, &[ID, NEW, DETAILS], create).needs("/", MODIFY),
    route("GET", ONE, &[ID], read).needs("/", AUDIT),
    route("PUT", ONE, &[ID, RESOURCES, DETAILS, EDITS], update).needs("/", MODIFY),
    route("DELETE", ONE, &[ID], |call, state| {
        state.site.ha_rules.shift_remove(call.params.text("rule"));
        DONE
    })
    .needs("/", MODIFY),
    route("GET", GROUPS, &[], |_, _| migrated("index groups")).needs("/", AUDIT),
    route("POST", GROUPS, &[GROUP], |_, _| migrated("create group")).needs("/", MODIFY),
    route("GET", ONE_GROUP, &[GROUP], |_, _| migrated("read group")).needs("/", AUDIT),
    route("PUT", ONE_GROUP, &[GROUP], |_, _| migrated("update group")).needs("/", MODIFY),
    route("DELETE", ONE_GROUP, &[GROUP], |_, _| migrated("delete group")).needs("/", MODIFY),
];

fn migrated(action: &str) -> Result<Reply> {
    fail!("cannot {action}: ha groups have been migrated to rules")
}

fn section(kind: &str) -> Section {
    match kind {
        "node-affinity" => {
            Section { required: "resources nodes", optional: "strict disable comment" }
        }
        _ => Section { required: "resources affinity", optional: "disable comment" },
    }
}

fn describe(state: &State, id: &str) -> Option<Value> {
    let rules = &state.site.ha_rules;
    let (index, _, rule) = rules.get_full(id)?;
    let faults = faults(rules, id, state.nodes.len());
    let errors = (!faults.is_empty()).then(|| json!({"resources": faults}));
    let more =
        json!({"rule": id, "order": index + 1, "digest": file_digest(rules), "errors": errors});
    Some(merged(rule.to_json(&[DETAILS]), more))
}

fn index(call: &Call, state: &mut State) -> Result<Reply> {
    let wanted = state.site.ha_rules.iter().filter(|(_, rule)| {
        let names = |sid| split_list(rule.text("resources")).any(|other| other == sid);
        call.params.get("type").is_none_or(|kind| kind == rule.text("type"))
            && call.params.get("resource").is_none_or(names)
    });
    list(wanted.filter_map(|(id, _)| describe(state, id)))
}

fn read(call: &Call, state: &mut State) -> Result<Reply> {
    let id = call.params.text("rule");
    match describe(state, id) {
        Some(rule) => data(rule),
        None => fail!("no such ha rule '{id}'"),
    }
}

/// `disable=0` counts as not sent, so only deleting the option enables a rule again.
fn changes(call: &Call) -> Record {
    let mut changes = Record::pick(&call.params, &[RESOURCES, DETAILS]);
    changes.retain(|key, value| key != "disable" || value == "1");
    for key in ["resources", "nodes"] {
        if let Some(list) = changes.get_mut(key) {
            let items = split_list(list).map(|it| it.strip_suffix(":0").unwrap_or(it));
            *list = sorted_list(items, ",");
        }
    }
    changes
}

fn check_members(changes: &Record, state: &State) -> Result<()> {
    for key in ["resources", "nodes"] {
        if changes.get(key).is_some_and(String::is_empty) {
            fail!("no {key} were specified");
        }
    }
    let sids = split_list(changes.text("resources"));
    let unmanaged = sorted_list(sids.filter(|it| resources::configured(state, it).is_none()), ", ");
    if !unmanaged.is_empty() {
        fail!("cannot use unmanaged resource(s) {unmanaged}.");
    }
    let nodes = split_list(changes.text("nodes")).filter_map(|node| node.split(':').next());
    let unknown = sorted_list(nodes.filter(|node| state.node(node).is_err()), ", ");
    if !unknown.is_empty() {
        fail!("cannot use non-existent node(s) {unknown}.");
    }
    Ok(())
}

fn change_rule(
    call: &Call,
    state: &mut State,
    failure: &str,
    before: impl FnOnce(&Rules, &str) -> Result<Record>,
) -> Result<Reply> {
    let (id, changes) = (call.params.text("rule"), changes(call));
    let mut rules = state.site.ha_rules.clone();
    edit(&mut rules, failure, |rules| {
        let mut rule = before(rules, id)?;
        section(rule.text("type")).apply(&mut rule, &changes, &call.params)?;
        check_members(&changes, state)?;
        if changes.contains_key("comment") {
            decode_comment(&mut rule);
        }
        rules.insert(id.into(), rule);
        match faults(rules, id, state.nodes.len()).join(", ").as_str() {
            "" => Ok(()),
            faults => fail!("400 Rule '{id}' is invalid. resources: {faults}"),
        }
    })?;
    state.site.ha_rules = rules;
    DONE
}

fn create(call: &Call, state: &mut State) -> Result<Reply> {
    let kind = call.params.text("type");
    section(kind).check_new(&changes(call))?;
    change_rule(call, state, "create ha rule failed", |rules, id| {
        if rules.contains_key(id) {
            fail!("HA rule '{id}' already defined");
        }
        Ok(Record::from_iter([("type", kind)]))
    })
}

fn update(call: &Call, state: &mut State) -> Result<Reply> {
    change_rule(call, state, "update HA rules failed", |rules, id| {
        check_digest(&call.params, &file_digest(rules))?;
        match rules.get(id) {
            Some(rule) if rule.text("type") == call.params.text("type") => Ok(rule.clone()),
            Some(_) => fail!("unexpected property 'type'"),
            None => fail!("HA rule '{id}' does not exist"),
        }
    })
}
