//! What `check` learns of a tenant: its version, the login, and the rights that it lacks.

use std::collections::HashSet;

use iac_core::Result;
use iac_core::backend::{Inspection, Resource};

use crate::api::Client;
use crate::{
    DiskAttachment, Firewall, IndependentDisk, IpSet, NatRule, RoutedNetwork, Vapp, VappOrgNetwork,
    VappVm, Vm,
};

const WRITTEN_FOR: &str = "Cloud Director 10.4 to 10.6";
/// The first number of the newest API version of each of them.
const RELEASES: &[(u32, &str)] = &[(37, "10.4"), (38, "10.5"), (39, "10.6")];

const RECONFIGURE: &str = "vApp: Create / Reconfigure";
const VAPP: &[&str] =
    &[RECONFIGURE, "vApp: Edit Properties", "vApp: Delete", "vApp: Power Operations"];
const VM: &[&str] = &[
    RECONFIGURE,
    "vApp: Delete",
    "vApp: Power Operations",
    "vApp: Edit VM Properties",
    "vApp: Edit VM CPU",
    "vApp: Edit VM Memory",
    "vApp: Edit VM Hard Disk",
    "vApp: Edit VM Network",
    "vApp Template / Media: View",
    "vApp Template: Checkout",
];
const VIEW_DISK: &str = "Organization vDC Named Disk: View Properties";
const DISK: &[&str] = &[
    VIEW_DISK,
    "Organization vDC Named Disk: Create",
    "Organization vDC Named Disk: Edit Properties",
    "Organization vDC Named Disk: Delete",
];
const GATEWAY: &str = "Organization vDC Gateway: View";
const NETWORK: &[&str] = &[
    GATEWAY,
    "Organization vDC Network: View Properties",
    "Organization vDC Network: Edit Properties",
];
const NAT: &[&str] =
    &[GATEWAY, "Organization vDC Gateway: View NAT", "Organization vDC Gateway: Configure NAT"];
const FIREWALL: &[&str] = &[
    GATEWAY,
    "Organization vDC Gateway: View Firewall",
    "Organization vDC Gateway: Configure Firewall",
];

/// The API's schemas do not say which call takes which right, so this goes by the rights' names.
const NEEDS: &[(&str, &[&str])] = &[
    (Vapp::TYPE_NAME, VAPP),
    (VappOrgNetwork::TYPE_NAME, &[RECONFIGURE]),
    (VappVm::TYPE_NAME, VM),
    (Vm::TYPE_NAME, VM),
    (IndependentDisk::TYPE_NAME, DISK),
    (DiskAttachment::TYPE_NAME, &[VIEW_DISK]),
    (RoutedNetwork::TYPE_NAME, NETWORK),
    (NatRule::TYPE_NAME, NAT),
    (IpSet::TYPE_NAME, FIREWALL),
    (Firewall::TYPE_NAME, FIREWALL),
];

pub(crate) async fn inspect(client: &Client, report: &mut Inspection<'_>) -> Result<()> {
    let (major, minor) = client.newest_api_version();
    let release = RELEASES.iter().find(|(api, _)| *api == major);
    let number = release.map(|(_, number)| format!(" {number}")).unwrap_or_default();
    let found = format!("Cloud Director{number} with API {major}.{minor}");
    report.version(found, WRITTEN_FOR, release.is_some());

    let login = client.login().await?;
    let roles: Vec<&str> = login.role_refs.iter().map(|role| &*role.name).collect();
    let user = format!("{}@{}", login.user.name, client.org().name);
    report.user(if roles.is_empty() { user } else { format!("{user} ({})", roles.join(", ")) });

    let mut held = HashSet::new();
    let mut hidden = roles.is_empty().then(|| "The session names no role".to_owned());
    for role in &login.role_refs {
        match client.rights(&role.id).await {
            Err(error) if error.is_not_found_or_denied() => {
                hidden = Some(format!("This login may not read the role {:?}", role.name));
            }
            rights => held.extend(rights?),
        }
    }
    let used = NEEDS.iter().filter(|(type_name, _)| report.uses(type_name));
    let needs = used.flat_map(|(type_name, rights)| rights.iter().map(|it| (*it, *type_name)));
    let mut unmet: Vec<_> = needs.filter(|(right, _)| !held.contains(*right)).collect();
    match hidden {
        Some(why) if !unmet.is_empty() => {
            unmet.sort_unstable();
            unmet.dedup_by_key(|(right, _)| *right);
            let rights: Vec<_> = unmet.iter().map(|(right, _)| *right).collect();
            report.unchecked(format!("{why}, so ask whether it has: {}.", rights.join("; ")));
        }
        _ => unmet.into_iter().for_each(|(right, type_name)| report.missing(right, type_name)),
    }
    Ok(())
}
