//! The shorthands of the builder and the planned view.

use iac_core::{IntoJson, Planned, Secret, Value};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{DeploymentBuilder, DeploymentPlan, NamedInput, SecretInput};
use crate::{BlueprintId, BlueprintRef, BlueprintVersionRef, Content, data};

/// The version and the content of a blueprint that may not be on the server yet. It serves the
/// plan's checks, and is dropped before anything is compared or stored.
#[doc(hidden)]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Foreseen(pub(super) Option<(Option<String>, Content)>);

type Parts = (Value<BlueprintId>, Value<Option<String>>, Option<Value<Content>>);

mod sealed {
    pub trait Sealed {
        fn parts(&self) -> super::Parts;
    }
}

/// A blueprint or a version of one, declared or looked up.
pub trait Deployable: sealed::Sealed {}

macro_rules! deployable {
    ($($reference:ty: |$it:ident| $parts:expr;)*) => {$(
        impl Deployable for $reference {}

        impl sealed::Sealed for $reference {
            fn parts(&self) -> Parts {
                let $it = self;
                $parts
            }
        }
    )*};
}

deployable! {
    BlueprintRef: |it| (it.id(), Value::new(None), Some(it.content()));
    data::BlueprintRef: |it| (it.id(), Value::new(None), None);
    BlueprintVersionRef: |it| (it.blueprint_id(), some(it.version()), Some(it.content()));
    data::BlueprintVersionRef: |it| (it.blueprint_id(), some(it.version()), None);
}

fn some(version: Value<String>) -> Value<Option<String>> {
    version.map(|version| Some(version.clone()))
}

impl<Name, Project> DeploymentBuilder<Name, Project> {
    /// Deploys a version of a blueprint, or a blueprint's draft.
    ///
    /// The plan checks the inputs against it even if the same run is to create it.
    pub fn blueprint(self, blueprint: &impl Deployable) -> Self {
        let (id, version, content) = blueprint.parts();
        let foreseen = content.map_or_else(
            || Value::new(Foreseen(None)),
            |content| version.zip(&content).map(|both| Foreseen(Some(both.clone()))),
        );
        self.blueprint_id(id).blueprint_version(version).foreseen_content(foreseen)
    }

    /// Adds one input. Its value may come from another resource: the other inputs stay known, and
    /// are checked by the plan.
    pub fn input(self, name: &str, value: impl IntoJson) -> Self {
        self.named_input(NamedInput::builder().name(name).value(value.into_json()))
    }

    /// Adds one input that is never shown, logged or stored: a [`Secret`], or any other value.
    pub fn secret_input(self, name: &str, value: impl IntoJson) -> Self {
        let value = value.into_json().map(|json| Secret::new(json.clone()));
        self.named_secret(SecretInput::builder().name(name).value(value))
    }
}

impl DeploymentPlan {
    /// The input `name`, whether [`inputs`](DeploymentBuilder::inputs) or
    /// [`input`](DeploymentBuilder::input) gives it. A secret one reads as unset.
    pub fn input(&self, name: &str) -> Planned<Json> {
        match (self.named_inputs.iter().find(|input| input.name.is(name)), &self.inputs) {
            (Some(input), _) if !input.value.is_unset() => input.value.clone(),
            (_, Planned::Known(all)) => {
                all.get(name).cloned().map_or(Planned::Unset, Planned::Known)
            }
            (_, unset_or_unknown) => unset_or_unknown.clone(),
        }
    }
}
