//! What an operation on a deployment puts on record, so that another run can go on from it.

use std::time::Duration;

use iac_core::{Result, Secret};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::given::UNSETTLED_SECRET;
use super::{Deployment, NamedInput, SecretInput};
use crate::api::{Source, Ticket};
use crate::{Content, DeploymentId, Timestamp};

/// A request whose reply was lost may take this long to show. Until then, it is not "absent".
pub(super) const TIME_TO_SHOW: Duration = Duration::from_secs(5);

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Journal {
    pub stage: Stage,
    pub written_at: Option<Timestamp>,
    /// What an update asks for, from the moment that it may have been sent.
    pub target: Option<Target>,
    /// Whether that has succeeded. The stage may then be of a later action.
    pub is_applied: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Stage {
    /// Nothing of ours is on its way.
    #[default]
    Idle,
    /// The creation may have been sent. Its name was free, though these failed ones still bore it.
    Creating(Vec<DeploymentId>),
    Following(Ticket),
}

impl Journal {
    pub(super) fn is_fresh(&self) -> bool {
        let age = self.written_at.map(|then| Timestamp::now().seconds_after(then));
        age.is_some_and(|age| age.unsigned_abs() < TIME_TO_SHOW.as_secs())
    }
}

/// The part of a declaration that a request carries, without its secrets.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Target {
    source: Source,
    inputs: Option<Json>,
    named_inputs: Vec<(String, Option<Json>)>,
    changed_secrets: Vec<String>,
}

impl Target {
    pub(super) fn of(desired: &Deployment, prior: &Deployment) -> Result<Self> {
        let differing = |ours: &Deployment, theirs: &Deployment| -> Vec<String> {
            let is_shared = |one: &SecretInput| {
                theirs.secret_inputs.iter().any(|it| it.name == one.name && it.value == one.value)
            };
            ours.secret_inputs
                .iter()
                .filter(|one| !is_shared(one))
                .map(|one| one.name.clone())
                .collect()
        };
        let named = desired.named_inputs.iter().map(|one| (one.name.clone(), one.value.clone()));
        Ok(Self {
            source: desired.source()?,
            inputs: desired.inputs.clone(),
            named_inputs: named.collect(),
            changed_secrets: [differing(desired, prior), differing(prior, desired)].concat(),
        })
    }

    /// Whether or not the request succeeded, these secrets are kept out of state and sent again.
    pub(super) fn unsettle_secrets(&self, deployment: &mut Deployment) {
        for name in &self.changed_secrets {
            deployment.secret_inputs.retain(|input| input.name != *name);
            let value = Some(Secret::new(UNSETTLED_SECRET.into()));
            deployment.secret_inputs.push(SecretInput { name: name.clone(), value });
        }
    }

    pub(super) fn lay_over(self, deployment: &mut Deployment) {
        let named = self.named_inputs.into_iter().map(|(name, value)| NamedInput { name, value });
        deployment.named_inputs = named.collect();
        deployment.inputs = self.inputs;
        (deployment.blueprint_id, deployment.blueprint_version) = (None, None);
        (deployment.catalog_item_id, deployment.catalog_item_version) = (None, None);
        deployment.blueprint_content = None;
        match self.source {
            Source::Blueprint { id, version } => {
                (deployment.blueprint_id, deployment.blueprint_version) = (Some(id), version);
            }
            Source::CatalogItem { id, version } => {
                (deployment.catalog_item_id, deployment.catalog_item_version) = (Some(id), version);
            }
            Source::Inline(yaml) => deployment.blueprint_content = Some(Content::unchecked(yaml)),
        }
    }
}
