//! Machines from a vRA blueprint: from the YAML in `blueprint_file`, or, without that variable,
//! from the blueprint called `blueprint_name` that is on the server already.
//!
//! ```sh
//! cargo run --bin iac-sim -- -- cargo run --example vra-blueprint -- \
//!     -chdir=examples/vra-blueprint apply -var blueprint_file=web.yaml
//! ```
//!
//! For a real server, leave the simulator out and set `VRA_URL` and `VRA_REFRESH_TOKEN`.

use std::path::PathBuf;
use std::time::Duration;

use iac_core::prelude::*;
use serde::{Deserialize, Serialize};
use vra_client::{Blueprint, BlueprintVersion, Deployment, Vra, data};

#[derive(Deserialize)]
struct Vars {
    project_name: String,
    blueprint_name: String,
    blueprint_file: Option<PathBuf>,
    /// Without it, each edit of the file makes a new version; with no file, the draft is deployed.
    blueprint_version: Option<String>,
    deployment_name: String,
    vm_count: u32,
    vm_flavor: Option<String>,
    image: Option<String>,
}

/// The blueprint's inputs. One that is `None` keeps the blueprint's default.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Inputs<'a> {
    vm_count: u32,
    vm_size: Option<&'a str>,
    image_name: Option<&'a str>,
}

fn stack(s: &Scope, vars: &Vars) -> Result<()> {
    s.provider(Vra::from_env());

    let project = s.data("this", data::Project::named(&vars.project_name)).id();
    let suffix = s.resource("this", RandomId::builder().byte_length(4)).hex();

    let deployment = Deployment::builder()
        .name(interpolate!("{} - {}", vars.deployment_name, suffix))
        .project_id(&project)
        .inputs(Inputs {
            vm_count: vars.vm_count,
            vm_size: vars.vm_flavor.as_deref(),
            image_name: vars.image.as_deref(),
        });

    let deployment = if let Some(file) = &vars.blueprint_file {
        let blueprint = Blueprint::builder()
            .name(interpolate!("{} ({})", vars.blueprint_name, suffix))
            .project_id(&project)
            .content_file(file);
        let version = BlueprintVersion::builder()
            .blueprint(&s.resource("this", blueprint))
            .version(&vars.blueprint_version)
            .release(true);
        deployment.blueprint(&s.resource("this", version))
    } else {
        let blueprint = s.data("this", data::Blueprint::named(&vars.blueprint_name));
        deployment.blueprint_id(blueprint.id()).blueprint_version(&vars.blueprint_version)
    };

    let minutes = |count: u64| Duration::from_secs(count * 60);
    let timeouts = Timeouts::new().create(minutes(60)).update(minutes(30)).delete(minutes(20));
    let deployment = s.timeouts(timeouts).resource("this", deployment);

    s.output("addresses_by_vmname", deployment.addresses_by_vm_name());
    s.output("resource_properties_by_name", deployment.resource_properties_by_name());
    Ok(())
}

fn main() -> ExitCode {
    iac_core::cli::run(stack)
}

#[cfg(test)]
mod tests {
    use iac_core::testing::plan;

    use super::*;

    const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/vra-blueprint");

    fn existing() -> Vars {
        iac_core::inputs::read(format!("{FOLDER}/terraform.tfvars")).unwrap()
    }

    fn from_file() -> Vars {
        Vars { blueprint_file: Some(format!("{FOLDER}/web.yaml").into()), ..existing() }
    }

    #[test]
    fn a_file_becomes_a_released_version_that_is_deployed() -> Result<()> {
        let plan = plan(stack, from_file())?;
        let version = plan.created::<BlueprintVersion>().next().context("no version")?;
        let deployment = plan.created::<Deployment>().next().context("no deployment")?;
        assert_eq!(version.release, Known(true));
        assert!(version.version.known().is_some());
        assert_eq!(deployment.blueprint_version, version.version);
        Ok(())
    }

    #[test]
    fn without_a_file_no_blueprint_is_made() -> Result<()> {
        let plan = plan(stack, existing())?;
        assert_eq!(plan.created::<Blueprint>().count(), 0);
        assert!(plan.resource("vra_deployment.this")?.action().creates());
        Ok(())
    }

    #[test]
    fn nine_machines_are_refused_without_a_server() {
        let error = plan(stack, Vars { vm_count: 9, ..from_file() }).unwrap_err();
        assert!(error.to_string().contains("vmCount is 9, but must be at most 5"), "{error}");
    }

    #[test]
    fn a_second_plan_is_empty() -> Result<()> {
        iac_core::testing::after(stack, from_file())?.plan(stack, from_file())?.assert_empty();
        Ok(())
    }
}
