//! A blueprint with a version and a deployment, and a deployment from the catalog.

use iac_core::prelude::*;
use vra_client::{Blueprint, BlueprintVersion, Deployment, Vra, data};

use crate::Stage;

const CONTENT: &str = "\
formatVersion: 1
inputs:
  vmCount: { type: integer, minimum: 1, maximum: 5 }
resources:
  vm:
    type: Cloud.vSphere.Machine
    properties: { count: '${input.vmCount}', flavor: small, image: debian-12 }
";

/// Declares the stack as it is at `stage`.
pub fn declare(s: &Scope, provider: Vra, stage: Stage) {
    s.provider(provider);

    let project = s.data("platform", data::Project::named("platform")).id();
    let blueprint = Blueprint::builder().name("web").project_id(&project).content(CONTENT);
    let version = BlueprintVersion::builder().blueprint(&s.resource("web", blueprint));
    let version = s.resource("web", version.release(true));
    let item = s.data("linux", data::CatalogItem::named("linux-vm"));

    let count = if stage == Stage::Updated { 2 } else { 1 };
    let named =
        |name| Deployment::builder().name(name).project_id(&project).input("vmCount", count);
    let s = s.replace_triggered_by(&Value::new(stage == Stage::Replaced));
    s.resource("web", named("web").blueprint(&version));
    // The name differs, so that a replacement shows.
    let name = if stage == Stage::Replaced { "linux2" } else { "linux" };
    s.resource("linux", named(name).catalog_item_id(item.id()));
}
