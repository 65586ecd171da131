//! The inputs that a declaration gives, from its three fields, and their check against a schema.

use std::collections::BTreeMap;

use iac_core::backend::Review;
use iac_core::{Diagnostic, FieldPath};
use serde_json::Value as Json;

use super::{Deployment, DeploymentPlan};
use crate::api::Inputs;
use crate::blueprint::InputSchema;
use crate::resources::checks::touches;

/// Stands in state for a secret that a request of unknown outcome may have changed.
pub(super) const UNSETTLED_SECRET: &str = "(unsettled secret)";

pub(super) struct Given {
    inputs: Vec<GivenInput>,
    /// Whether `inputs` as a whole is unknown, and may hold any name.
    is_partial: bool,
}

struct GivenInput {
    name: String,
    /// `None` while it is unknown.
    value: Option<Json>,
    is_secret: bool,
    field: FieldPath,
}

impl Given {
    pub(super) fn planned(planned: &DeploymentPlan, review: &Review<'_, Deployment>) -> Self {
        let named = planned.named_inputs.iter().filter(|input| !input.value.is_unset());
        let named = named.filter_map(|input| Some((input.name.known()?, input.value.known())));
        let secrets = planned.secret_inputs.iter().filter(|input| !input.value.is_unset());
        let secrets = secrets.filter_map(|input| {
            Some((input.name.known()?, input.value.known().map(|value| value.expose())))
        });
        let mut inputs = gather(planned.inputs.known(), named, secrets);
        // A member under `ignore_changes` is not in the planned view, and stays all the same.
        let changes = review.changes();
        for kept in review.prior().into_iter().flat_map(|prior| Self::of(prior).inputs) {
            if !touches(&changes, &kept.field) && inputs.iter().all(|it| it.field != kept.field) {
                inputs.push(kept);
            }
        }
        Self { inputs, is_partial: planned.inputs.is_unknown() }
    }

    pub(super) fn of(deployment: &Deployment) -> Self {
        let named = deployment.named_inputs.iter().filter(|input| input.value.is_some());
        let named = named.map(|input| (&input.name, input.value.as_ref()));
        let secrets = deployment.secret_inputs.iter();
        let secrets =
            secrets.filter_map(|input| Some((&input.name, Some(input.value.as_ref()?.expose()))));
        Self { inputs: gather(deployment.inputs.as_ref(), named, secrets), is_partial: false }
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.is_partial || self.names().any(|given| given == name)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.inputs.iter().map(|input| input.name.as_str())
    }

    pub(super) fn is_known(&self) -> bool {
        !self.is_partial && self.inputs.iter().all(|input| input.value.is_some())
    }

    /// Whether the inputs that are not secret are the same, whichever fields give them.
    pub(super) fn is_same_in_clear_as(&self, other: &Self) -> bool {
        self.is_known() && self.in_clear() == other.in_clear()
    }

    fn in_clear(&self) -> BTreeMap<&str, Option<&Json>> {
        let open = self.inputs.iter().filter(|input| !input.is_secret);
        open.map(|input| (&*input.name, input.value.as_ref())).collect()
    }

    /// Those whose values are at hand, secrets included.
    pub(super) fn values(&self) -> Inputs {
        let known = self.inputs.iter().filter_map(|input| Some((&*input.name, input.usable()?)));
        known.map(|(name, value)| (name, value.clone())).collect()
    }

    /// Every text within the secret ones.
    pub(super) fn secret_texts(&self) -> Vec<&str> {
        let secrets = self.inputs.iter().filter(|input| input.is_secret);
        let mut unread: Vec<&Json> = secrets.filter_map(GivenInput::usable).collect();
        let mut texts = Vec::new();
        while let Some(value) = unread.pop() {
            match value {
                Json::Array(items) => unread.extend(items),
                Json::Object(fields) => unread.extend(fields.values()),
                leaf => texts.extend(leaf.as_str()),
            }
        }
        texts
    }

    pub(super) fn report_repeats(&self, review: &mut Review<'_, Deployment>) {
        for (index, input) in self.inputs.iter().enumerate() {
            let mut earlier = self.inputs[..index].iter();
            if earlier.any(|other| other.name == input.name) {
                review.error(&input.field, format!("the input {} is given twice", input.name));
            }
        }
    }

    /// Each problem, with the field that it lies in.
    pub(super) fn problems(&self, schema: &InputSchema) -> Vec<(&FieldPath, Diagnostic)> {
        let mut problems = Vec::new();
        for input @ GivenInput { name, field, .. } in &self.inputs {
            let found = if input.is_secret {
                schema.secret_problems(name, input.usable())
            } else if schema.is_encrypted(name) {
                let summary = format!("the input {name} is encrypted, so it must not be stored");
                vec![Diagnostic::error(summary).with_detail("Give it with `secret_input`.")]
            } else {
                schema.problems(name, input.usable())
            };
            problems.extend(found.into_iter().map(|problem| (field, problem)));
        }
        problems
    }
}

impl GivenInput {
    fn usable(&self) -> Option<&Json> {
        let stands_in = |text: &str| iac_core::backend::is_digest(text) || text == UNSETTLED_SECRET;
        let value = self.value.as_ref()?;
        (!(self.is_secret && value.as_str().is_some_and(stands_in))).then_some(value)
    }
}

fn gather<'a>(
    whole: Option<&Json>,
    named: impl Iterator<Item = (&'a String, Option<&'a Json>)>,
    secrets: impl Iterator<Item = (&'a String, Option<&'a Json>)>,
) -> Vec<GivenInput> {
    let input = |name: &String, value, is_secret, field| GivenInput {
        name: name.clone(),
        value,
        is_secret,
        field,
    };
    let whole = whole.and_then(Json::as_object).into_iter().flatten();
    let whole = whole
        .filter(|(_, value)| !value.is_null())
        .map(|(name, value)| input(name, Some(value.clone()), false, Deployment::INPUTS.into()));
    let named = named.map(|(name, value)| {
        input(name, value.cloned(), false, Deployment::NAMED_INPUTS.at(name.as_str()).into())
    });
    let secrets = secrets.map(|(name, value)| {
        let field = Deployment::SECRET_INPUTS.at(name.as_str());
        input(name, value.cloned(), true, field.into())
    });
    whole.chain(named).chain(secrets).collect()
}
