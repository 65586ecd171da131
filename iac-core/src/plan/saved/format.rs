//! The file format of a saved plan.
//!
//! These types stay apart from the in-memory ones, so that a refactor cannot change what is written.

use std::collections::BTreeMap;
use std::ops::Not;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use serde_json::value::RawValue;

use crate::data::{BlockSpec, Data};
use crate::plan::{Action, Change, Drift, OutputChange, Plan, PlanOptions};
use crate::state::Vault;
use crate::{Effect, FieldChange, Result};

pub(super) const CLEAR: &str = "iac-plan";
pub(super) const ENCRYPTED: &str = "iac-encrypted-plan";
pub(super) const VERSION: u64 = 1;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct File {
    format: String,
    format_version: u64,
    pub serial: u64,
    pub lineage: String,
    pub state_checksum: String,
    pub store: String,
    pub workspace: String,
    pub destroy: bool,
    pub accept_new_platform: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    refresh_only: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    skip_refresh: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    target: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    exclude: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    replace: Vec<String>,
    /// What a refresh-only plan records: each object's changed fields, or null if it is gone.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub drift: BTreeMap<String, Option<BTreeMap<String, Field>>>,
    pub inputs: Vec<Input>,
    /// What `-state` named.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state_file: Option<PathBuf>,
    pub resources: Vec<Resource>,
    /// The outputs that change.
    pub outputs: BTreeMap<String, Picture>,
    pub text: String,
    /// What `show -json` prints, kept compact because it holds each object several times.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub document: Option<Box<RawValue>>,
}

/// A source of variables that was named for the plan, and is not named again for its apply.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Input {
    Var(String),
    VarFile(PathBuf),
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Resource {
    pub address: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deposed: Option<String>,
    pub action: String,
    /// The cluster or organisation that the change is made on, if its provider names one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub platform: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub previous_address: Option<String>,
    /// The id by which it is imported.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub import: Option<String>,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub adopt: bool,
    /// The new value, where it changes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prevent_destroy: Option<bool>,
    /// Whether the plan shows it.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub changes: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    before: Option<Picture>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<Picture>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub fields: BTreeMap<String, Field>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Field {
    pub effect: String,
    pub before: Picture,
    pub after: Picture,
}

/// A value with null in place of what is unknown or secret. Those places are JSON pointers.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Picture {
    pub value: Json,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unknown: Vec<String>,
    /// With a hash where the plan is to send that secret.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub secret: BTreeMap<String, Option<String>>,
}

/// The vault that hashes secrets, and whose they are. Without it they are only left out.
type Hashing<'a> = Option<(&'a Vault, &'a str)>;

impl File {
    pub(super) fn new(plan: &Plan, inputs: Vec<Input>) -> Result<Self> {
        let vault = &plan.state.vault;
        let output = |OutputChange { name, after, .. }: &OutputChange| {
            Ok((name.clone(), Picture::new(None, after, Some((vault, name)))?))
        };
        let resources = plan.resources.iter().map(|change| Resource::new(change, plan));
        let drift = plan.drift.iter().filter(|_| plan.options.refresh_only);
        let drift = drift.map(|Drift { address, fields }| {
            let fields = fields.as_deref().map(|fields| Field::by_path(fields, None));
            Ok((address.to_string(), fields.transpose()?))
        });
        Ok(Self {
            format: CLEAR.to_owned(),
            format_version: VERSION,
            serial: plan.state.serial,
            lineage: plan.state.lineage.clone(),
            state_checksum: plan.origin.checksum.clone(),
            store: plan.origin.store.clone(),
            workspace: plan.origin.workspace.clone(),
            destroy: plan.is_destroy,
            accept_new_platform: plan.origin.accept_new_platform,
            refresh_only: plan.options.refresh_only,
            skip_refresh: plan.options.skip_refresh,
            target: plan.options.targets.clone(),
            exclude: plan.options.excluded.clone(),
            replace: plan.options.replaced.clone(),
            drift: drift.collect::<Result<_>>()?,
            inputs,
            state_file: None,
            resources: resources.collect::<Result<_>>()?,
            outputs: plan.outputs.iter().map(output).collect::<Result<_>>()?,
            text: plan.to_string(),
            document: None,
        })
    }

    pub(super) fn options(&self) -> PlanOptions {
        PlanOptions {
            destroy: self.destroy,
            refresh_only: self.refresh_only,
            skip_refresh: self.skip_refresh,
            targets: self.target.clone(),
            excluded: self.exclude.clone(),
            replaced: self.replace.clone(),
            ..PlanOptions::new()
        }
    }
}

impl Resource {
    fn new(change: &Change, plan: &Plan) -> Result<Self> {
        let hashing = Some((&plan.state.vault, change.address().as_str()));
        let declared = change.desired.as_ref().and_then(|to| plan.graph.nodes.get(to.node));
        let link = declared.and_then(|node| plan.links.get(node.provider()?));
        let link = link.or_else(|| change.existing.as_ref()?.link.as_ref());
        let after = change.desired.as_ref().map(|desired| &*desired.after);
        let before = change.before_data().filter(|_| change.action != Action::Keep).map(|seen| {
            // What is declared has the declared secrecy, which a value read back lacks.
            let mut seen = seen.clone();
            seen.hide_like(change.spec, after.unwrap_or(&Data::Unset));
            Picture::new(Some(change.spec), &seen, None)
        });
        let sends_all = change.action.creates() || change.action == Action::Read;
        let after = after
            .map(|after| Picture::new(Some(change.spec), after, hashing.filter(|_| sends_all)));
        Ok(Self {
            address: change.address().to_string(),
            deposed: change.id.deposed.clone(),
            action: match change.action {
                Action::Keep => "keep",
                Action::Create => "create",
                Action::Update => "update",
                Action::Replace => "replace",
                Action::ReplaceCreatingFirst => "replace_creating_first",
                Action::Delete => "delete",
                Action::Forget => "forget",
                Action::Read => "read",
            }
            .to_owned(),
            platform: link.and_then(|link| link.platform.as_deref()).map(str::to_owned),
            previous_address: change.previous_address().map(ToString::to_string),
            import: change.import_id().map(str::to_owned),
            adopt: change.is_adopted(),
            prevent_destroy: change.protection,
            changes: change.is_visible(),
            before: before.transpose()?,
            after: after.transpose()?,
            fields: Field::by_path(&change.fields, hashing)?,
        })
    }

    /// Whether all of `after` is sent to the platform, and not only `fields`.
    pub(super) fn sends_all(&self) -> bool {
        !matches!(&*self.action, "keep" | "update")
    }
}

impl Field {
    fn by_path(changes: &[FieldChange], hashing: Hashing<'_>) -> Result<BTreeMap<String, Self>> {
        changes.iter().map(|one| Ok((one.path.to_string(), Self::new(one, hashing)?))).collect()
    }

    fn new(change: &FieldChange, hashing: Hashing<'_>) -> Result<Self> {
        let spec = change.field.nested();
        let before = match &change.before {
            Data::Known(json) if change.is_secret() => Data::Secret(json.clone()),
            other => other.clone(),
        };
        Ok(Self {
            effect: match change.effect {
                Effect::Live => "live",
                Effect::Restart => "restart",
                Effect::Destructive => "destructive",
                Effect::Replace => "replace",
            }
            .to_owned(),
            before: Picture::new(spec, &before, None)?,
            after: Picture::new(spec, &change.after, hashing)?,
        })
    }
}

impl Picture {
    fn new(spec: Option<&BlockSpec>, data: &Data, hashing: Hashing<'_>) -> Result<Self> {
        let mut picture = Self::default();
        picture.value = picture.draw(spec, data, "", hashing)?;
        Ok(picture)
    }

    fn draw(
        &mut self,
        spec: Option<&BlockSpec>,
        data: &Data,
        at: &str,
        hashing: Hashing<'_>,
    ) -> Result<Json> {
        match data {
            Data::Known(json) => return Ok(Json::clone(json)),
            Data::Members(members) => {
                let members = members.iter().enumerate();
                return members
                    .map(|(index, one)| self.draw(spec, one, &format!("{at}/{index}"), hashing))
                    .collect();
            }
            Data::Block(values) => {
                let fields = spec.iter().flat_map(|spec| spec.fields).zip(values);
                let set = fields.filter(|(_, value)| !value.is_absent()).map(|(field, value)| {
                    let at = format!("{at}/{}", field.name);
                    Ok((field.name, self.draw(field.nested(), value, &at, hashing)?))
                });
                return set.collect();
            }
            Data::Unknown { .. } => self.unknown.push(at.to_owned()),
            Data::Unset | Data::Null | Data::Secret(_) | Data::Digest(_) => {}
        }
        if data.is_secret() {
            let hash = hashing.zip(data.json());
            let hash = hash.map(|((vault, owner), secret)| vault.plan_hash(secret, owner));
            self.secret.insert(at.to_owned(), hash.transpose()?);
        }
        Ok(Json::Null)
    }
}
