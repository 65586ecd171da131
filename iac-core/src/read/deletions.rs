//! Gives backends their say on what a plan deletes.

use futures_util::{FutureExt, StreamExt, stream};

use crate::plan::{Change, Plan};
use crate::{Diagnostic, Error, Result};

pub(super) async fn checked(mut plan: Plan, parallelism: usize) -> Result<Plan> {
    let deleting = plan.resources.iter().filter(|change| change.action.deletes());
    let checks: Vec<_> = deleting.map(|change| check(&plan, change)).collect();
    let found = stream::iter(checks).buffered(parallelism).concat().boxed().await;
    plan.warnings.extend(found);
    if plan.warnings.iter().any(Diagnostic::is_error) {
        Error::check(std::mem::take(&mut plan.warnings))?;
    }
    Ok(plan)
}

async fn check(plan: &Plan, change: &Change) -> Vec<Diagnostic> {
    let Some(existing) = &change.existing else { return Vec::new() };
    let Some((link, object)) = existing.link.as_ref().zip(existing.now.as_ref()) else {
        return Vec::new();
    };
    let found = match existing.kind.check_delete(link, object).await {
        Ok(warnings) => warnings.into_iter().map(Diagnostic::warning).collect(),
        Err(error) => error.into_diagnostics(),
    };
    let secrets = object.secrets();
    let located = |one: Diagnostic| plan.graph.locate(&change.id, one.without_secrets(&secrets));
    found.into_iter().map(located).collect()
}
