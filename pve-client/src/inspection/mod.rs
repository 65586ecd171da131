//! What `check` learns of a cluster: its version, the login, and the privileges that it lacks.

mod needs;

use std::collections::{BTreeSet, HashMap};

use futures_util::{FutureExt, StreamExt, TryStreamExt, stream};
use iac_core::Result;
use iac_core::backend::Inspection;

use crate::api::{self, Client, Params};
use crate::{ApiToken, Container, SdnSubnet, Vm};

const WRITTEN_FOR: u32 = 9;
const READS_AT_ONCE: usize = 8;

pub(crate) async fn inspect(client: &Client, report: &mut Inspection<'_>) -> Result<()> {
    if let Some(found) = report.attempt(client.version().await) {
        let (name, ours) =
            (format!("Proxmox VE {}", found.version), format!("Proxmox VE {WRITTEN_FOR}"));
        report.version(name, &ours, found.major == WRITTEN_FOR);
    }
    if let Some(user) = client.user() {
        report.user(user);
    }

    if !report.objects::<ApiToken>().is_empty() {
        report
            .unchecked("Another user's API token takes User.Modify on one of that user's groups.");
    }

    let names_vnets = !(report.objects::<Vm>().is_empty()
        && report.objects::<Container>().is_empty()
        && report.objects::<SdnSubnet>().is_empty());
    let zones = if names_vnets { report.attempt(zones_by_vnet(client).await) } else { None };
    let needs = needs::of(report, zones.unwrap_or_default());
    let paths = needs.iter().flat_map(|need| &need.any_of).map(|(_, path)| path.clone());
    let held = privileges_on(client, paths.collect()).await?;
    let holds = |(privilege, path): &(&str, String)| {
        held.get(path).is_some_and(|held| held.iter().any(|it| it == privilege))
    };
    for need in needs.iter().filter(|need| !need.any_of.iter().any(holds)) {
        let ways: Vec<_> = need.any_of.iter().map(|(it, path)| format!("{it} on {path}")).collect();
        report.missing(ways.join(" or "), need.type_name);
    }
    Ok(())
}

/// Each path is asked about, since only the server knows what pools, groups and `NoAccess` make
/// of it.
async fn privileges_on(
    client: &Client,
    paths: BTreeSet<String>,
) -> api::Result<HashMap<String, Vec<String>>> {
    let reads = stream::iter(paths)
        .map(|path| async move { client.privileges(&path).await.map(|held| (path, held)) });
    reads.buffered(READS_AT_ONCE).try_collect().boxed().await
}

async fn zones_by_vnet(client: &Client) -> api::Result<HashMap<String, String>> {
    let vnets = client.get(&["cluster", "sdn", "vnets"], &Params::new()).await?;
    let vnets = vnets.as_array().into_iter().flatten();
    Ok(vnets
        .filter_map(|it| Some((it["vnet"].as_str()?.to_owned(), it["zone"].as_str()?.to_owned())))
        .collect())
}
