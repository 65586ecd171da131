//! What `check` learns of an organisation: its version, the login, and the roles that it lacks.

use iac_core::Result;
use iac_core::backend::{Inspection, Resource};

use crate::api::Client;
use crate::{
    Blueprint, BlueprintVersion, CatalogSource, Connection, ContentSource, ContentSync, Deployment,
    Entitlement, Project, SharingPolicy,
};

const WRITTEN_FOR: &str = "vRA 8 and VCF Automation 9";
const NEWEST_RELEASE: u32 = 9;

#[derive(PartialEq)]
struct Role {
    title: &'static str,
    /// The service roles that include it.
    granted_by: &'static [&'static str],
    /// A list that a user without it cannot read.
    list: &'static [&'static str],
}

const ASSEMBLER: Role = Role {
    title: "Cloud Assembly User",
    granted_by: &["automationservice:user", "automationservice:cloud_admin"],
    list: &["blueprint", "api", "blueprints"],
};
const ASSEMBLER_ADMINISTRATOR: Role = Role {
    title: "Cloud Assembly Administrator",
    granted_by: &["automationservice:cloud_admin"],
    list: &["iaas", "api", "integrations"],
};
const BROKER: Role = Role {
    title: "Service Broker User",
    granted_by: &["catalog:user", "catalog:admin"],
    list: &["catalog", "api", "items"],
};
const BROKER_ADMINISTRATOR: Role = Role {
    title: "Service Broker Administrator",
    granted_by: &["catalog:admin"],
    list: &["catalog", "api", "admin", "sources"],
};

const NEEDS: [(&str, &Role); 8] = [
    (Project::TYPE_NAME, &ASSEMBLER_ADMINISTRATOR),
    (ContentSource::TYPE_NAME, &ASSEMBLER_ADMINISTRATOR),
    (Blueprint::TYPE_NAME, &ASSEMBLER),
    (BlueprintVersion::TYPE_NAME, &ASSEMBLER),
    (ContentSync::TYPE_NAME, &ASSEMBLER),
    (CatalogSource::TYPE_NAME, &BROKER_ADMINISTRATOR),
    (SharingPolicy::TYPE_NAME, &BROKER_ADMINISTRATOR),
    (Entitlement::TYPE_NAME, &BROKER_ADMINISTRATOR),
];

pub(crate) async fn inspect(api: &Connection, report: &mut Inspection<'_>) -> Result<()> {
    let client = api.client();
    if let Some(product) = report.attempt(client.product().await) {
        let release = product.name.as_deref().and_then(crate::api::major_release);
        let name = product.name.as_deref().unwrap_or("vRA 8");
        let is_known = product.serves_ours && release.is_none_or(|it| it <= NEWEST_RELEASE);
        report.version(format!("{name} with API {}", product.latest_api), WRITTEN_FOR, is_known);
    }
    match report.attempt(client.user_name().await) {
        Some(Some(user)) => report.user(user),
        Some(None) => report.unchecked("The server does not say who is logged in."),
        None => {}
    }

    let needs = needs(report);
    let held = match api.organization().filter(|_| !needs.is_empty()) {
        Some(organization) => report.attempt(client.service_roles(organization).await).flatten(),
        None => None,
    };
    for role in [&ASSEMBLER, &ASSEMBLER_ADMINISTRATOR, &BROKER, &BROKER_ADMINISTRATOR] {
        let types: Vec<_> = needs.iter().filter(|(_, it)| *it == role).collect();
        let is_missing = match &held {
            _ if types.is_empty() => false,
            Some(held) => !held.iter().any(|it| role.granted_by.contains(&it.as_str())),
            None => is_refused(client, role, report).await,
        };
        for (type_name, _) in types.into_iter().filter(|_| is_missing) {
            report.missing(format!("the role {}", role.title), type_name);
        }
    }
    Ok(())
}

fn needs(stack: &Inspection<'_>) -> Vec<(&'static str, &'static Role)> {
    let deployments = stack.objects::<Deployment>().into_iter().filter_map(|it| {
        // A deployment of a catalog item also reports the blueprint behind it.
        let from_blueprint = !(it.blueprint_id.is_unset() && it.blueprint_content.is_unset());
        match it.catalog_item_id.is_unset() {
            false => Some((Deployment::TYPE_NAME, &BROKER)),
            true => from_blueprint.then_some((Deployment::TYPE_NAME, &ASSEMBLER)),
        }
    });
    NEEDS.into_iter().filter(|(type_name, _)| stack.uses(type_name)).chain(deployments).collect()
}

/// Where the roles are not told, only a refusal proves anything.
async fn is_refused(client: &Client, role: &Role, report: &mut Inspection<'_>) -> bool {
    let outcome = client.get(role.list, &[("$top", "1")]).await;
    if outcome.as_ref().is_err_and(|error| error.is_permission_denied()) {
        return true;
    }
    if report.attempt(outcome).is_some() {
        report.unchecked(format!(
            "The server does not list the login's roles. It can read what a {} can, but so can a \
             viewer.",
            role.title
        ));
    }
    false
}
