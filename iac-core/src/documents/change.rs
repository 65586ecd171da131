//! One resource's part in a plan's document.

use std::collections::HashSet;

use serde_json::{Value as Json, json};

use super::masked::Masked;
use super::values::{heading, resource, with_notes};
use super::{provider_name, put};
use crate::data::{BlockSpec, Data, Step};
use crate::stack::{Graph, Node};
use crate::{Action, Change, FieldPath, Key, Plan, Reason};

/// A change, with its object before and after.
pub(super) struct Subject<'a> {
    pub change: &'a Change,
    provider: String,
    schema_version: u64,
    before: Option<Data>,
    after: Option<Data>,
}

impl<'a> Subject<'a> {
    /// `None` for a data source that has been read, which state will not hold either.
    pub(super) fn new(plan: &'a Plan, change: &'a Change) -> Option<Self> {
        if change.address().is_data() && change.action != Action::Read {
            return None;
        }
        let node = change.desired.as_ref().and_then(|it| plan.graph.nodes.get(it.node));
        let kind = node.and_then(Node::declared).map(|declared| declared.kind);
        let info = kind.or(change.existing.as_ref().map(|it| it.kind)).map(|kind| kind.info());
        let provider = info.map(|info| info.provider).or_else(|| Some(&**node?.provider()?));
        let forgotten = change.existing.as_ref().filter(|_| change.action == Action::Forget);
        let mut before = change.before_data().or_else(|| forgotten?.then.as_ref()).cloned();
        let mut after = match &change.desired {
            Some(desired) => Some(Data::clone(&desired.after)),
            None => before.clone().filter(|_| change.action == Action::Keep),
        };
        if let Some((before, after)) = before.as_mut().zip(after.as_mut()) {
            hide_alike(change.spec, before, after);
        }
        Some(Self {
            change,
            provider: provider_name(provider?),
            schema_version: info.map_or(0, |info| info.schema_version),
            before,
            after,
        })
    }

    /// Its entry in `prior_state`.
    pub(super) fn prior(&self) -> Option<Json> {
        Some(with_notes(
            self.resource(self.before.as_ref()?),
            &self.change.existing.as_ref()?.notes,
        ))
    }

    /// Its entry in `planned_values`.
    pub(super) fn planned(&self) -> Option<Json> {
        Some(self.resource(self.after.as_ref()?))
    }

    /// Its entry in `resource_changes`.
    pub(super) fn entry(&self, declared: &Declared<'_>) -> Option<Json> {
        let change = self.change;
        if self.before.is_none() && self.after.is_none() && change.action != Action::Forget {
            return None;
        }
        let mut entry = self.transition(actions(change.action), &self.before, &self.after);
        let paths = change.reasons.iter().filter_map(|reason| match reason {
            Reason::Field(path) => Some(self.steps(path)),
            _ => None,
        });
        put(&mut entry["change"], "replace_paths", paths.collect::<Json>());
        put(&mut entry["change"], "importing", change.import_id().map(|id| json!({ "id": id })));
        put(&mut entry["change"], "adopting", change.is_adopted().then_some(true));
        put(&mut entry["change"], "restarts", change.restarts().then_some(true));
        put(&mut entry, "previous_address", change.previous_address().map(|from| from.as_str()));
        put(&mut entry, "action_reason", declared.reason(change));
        Some(entry)
    }

    /// Its entry in `resource_drift`.
    pub(super) fn drift(&self) -> Option<Json> {
        let (mut then, mut now) =
            (self.change.existing.as_ref()?.then.clone()?, self.before.clone());
        match now.as_mut() {
            Some(now) => hide_alike(self.change.spec, &mut then, now),
            None => then.hide_like(self.change.spec, self.after.as_ref().unwrap_or(&Data::Unset)),
        }
        let action = if now.is_some() { Action::Update } else { Action::Delete };
        Some(self.transition(actions(action), &Some(then), &now))
    }

    fn resource(&self, data: &Data) -> Json {
        let values = Masked::of(Some(self.change.spec), data);
        resource(&self.change.id, &self.provider, self.schema_version, values)
    }

    fn transition(&self, actions: &[&str], before: &Option<Data>, after: &Option<Data>) -> Json {
        let masked = |data: &Option<Data>| match data {
            Some(data) => Masked::of(Some(self.change.spec), data).whole(),
            None => Masked { unknown: json!({}), ..Masked::plain(Json::Null) },
        };
        let address = self.change.address();
        let mut entry = heading(address, &self.provider);
        put(&mut entry, "module_address", Some(address.module()).filter(|it| !it.is_empty()));
        put(&mut entry, "deposed", self.change.id.deposed.clone());
        entry["change"] = transition(actions, masked(before), masked(after));
        entry
    }

    /// `path` as it leads through the document, where a list's members have positions.
    fn steps(&self, path: &FieldPath) -> Json {
        let (root, mut spec) = (self.change.spec, self.change.spec);
        let steps = path.0.iter().enumerate().map_while(|(depth, step)| match step {
            Step::Field(name) => {
                spec = spec.field(name).and_then(|(_, field)| field.nested()).unwrap_or(spec);
                Some(json!(name))
            }
            Step::Key(key) => self.after.iter().chain(&self.before).find_map(|object| {
                let members = object.at(root, &path.0[..depth])?.members();
                members.iter().position(|it| it.key(spec).as_ref() == Some(key)).map(Json::from)
            }),
        });
        steps.collect()
    }
}

/// A value that is read back does not say that it is secret, but its counterpart may.
fn hide_alike(spec: &BlockSpec, before: &mut Data, after: &mut Data) {
    before.hide_like(spec, after);
    after.hide_like(spec, before);
}

pub(super) fn transition(actions: &[&str], before: Masked, after: Masked) -> Json {
    let mut change = json!({
        "actions": actions,
        "before": before.value,
        "before_sensitive": before.sensitive,
        "after_sensitive": after.sensitive,
    });
    if after.unknown != true {
        change["after"] = after.value;
    }
    change["after_unknown"] = after.unknown;
    change
}

pub(super) fn actions(action: Action) -> &'static [&'static str] {
    match action {
        Action::Keep => &["no-op"],
        Action::Create => &["create"],
        Action::Update => &["update"],
        Action::Replace => &["delete", "create"],
        Action::ReplaceCreatingFirst => &["create", "delete"],
        Action::Delete => &["delete"],
        Action::Forget => &["forget"],
        Action::Read => &["read"],
    }
}

/// What the stack still declares, which tells the reasons for a deletion apart.
pub(super) struct Declared<'a> {
    resources: HashSet<&'a str>,
    modules: HashSet<String>,
}

impl<'a> Declared<'a> {
    pub(super) fn of(graph: &'a Graph) -> Self {
        let addresses = || graph.nodes.iter().map(Node::address);
        Self {
            resources: addresses().map(|address| address.resource()).collect(),
            modules: addresses().flat_map(|it| it.modules().map(|(at, ..)| at)).collect(),
        }
    }

    /// Terraform's `action_reason`.
    pub(super) fn reason(&self, change: &Change) -> Option<&'static str> {
        if change.action == Action::Read {
            return Some("read_because_dependency_pending");
        }
        let address = change.address();
        change.reasons.iter().find_map(|reason| match reason {
            Reason::Field(_) | Reason::OtherPlatform => Some("replace_because_cannot_update"),
            Reason::Triggered | Reason::Parent(_) => Some("replace_by_triggers"),
            Reason::Tainted => Some("replace_because_tainted"),
            Reason::Requested => Some("replace_by_request"),
            Reason::Undeclared if self.resources.contains(address.resource()) => {
                Some(match address.key() {
                    Some(Key::Index(_)) => "delete_because_count_index",
                    Some(Key::Name(_)) => "delete_because_each_key",
                    None => "delete_because_wrong_repetition",
                })
            }
            Reason::Undeclared
                if address.module().is_empty() || self.modules.contains(address.module()) =>
            {
                Some("delete_because_no_resource_config")
            }
            Reason::Undeclared => Some("delete_because_no_module"),
            Reason::Deposed | Reason::Unfinished => None,
        })
    }
}
