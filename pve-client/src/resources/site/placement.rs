//! Choosing a node for a guest, and telling when a node has no room for one.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use iac_core::{Error, Result};

use super::{require_bridge, require_datastore, require_file, require_node};
use crate::connection::{Booking, Supply};
use crate::{Connection, VolumeId};

/// What a guest asks of a node, beyond what it has there already.
#[derive(Debug, Default)]
pub(crate) struct Needs {
    /// The nodes that it may be on. By default, all.
    pub nodes: Option<Vec<String>>,
    /// The group whose members keep apart.
    pub spread: Option<String>,
    /// The node that saves a migration.
    pub beside: Option<String>,
    /// In bytes. Zero for a guest that will not run.
    pub memory: u64,
    pub cpus: u64,
    /// Datastores and bytes.
    pub volumes: Vec<(String, u64)>,
    /// What those datastores must take: `images` or `rootdir`.
    pub content: &'static str,
    pub bridges: Vec<String>,
    pub files: Vec<VolumeId>,
}

/// One thing that a guest takes, and how much of it there was before this plan.
struct Demand {
    supply: Supply,
    bytes: u64,
    /// `None` where the caller may not see it.
    free: Option<u64>,
}

/// The node for the guest at `address`: of those that can run it and have room, the one with the
/// fewest of its group, and then with the most free memory. [`book`] it afterwards.
pub(crate) async fn choose(api: &Connection, address: &str, needs: &Needs) -> Result<String> {
    let mut names = match &needs.nodes {
        Some(names) => names.clone(),
        None => api.facts.nodes().await?.iter().map(|node| node.name.clone()).collect(),
    };
    names.sort();
    let earlier = api.placements.ledger().bookings.get(address).map(|it| it.node.clone());
    let (mut ranked, mut refusals) = (Vec::new(), Vec::new());
    for name in names {
        if let Err(error) = require_fit(api, &name, needs).await {
            let reason = error.diagnostics().first().map_or("", |problem| problem.summary());
            refusals.push(format!("{name}: {reason}"));
            continue;
        }
        if earlier.as_ref() == Some(&name) {
            return Ok(name);
        }
        let demands = demands(api, &name, needs).await?;
        let ledger = api.placements.ledger();
        let left = |demand: &Demand| {
            let promised = ledger.promised.get(&demand.supply).copied().unwrap_or(0);
            Some(i128::from(demand.free?) - i128::from(promised) - i128::from(demand.bytes))
        };
        let is_short = demands.iter().any(|it| it.bytes > 0 && left(it).is_some_and(|it| it < 0));
        let group = needs.spread.as_ref().and_then(|group| ledger.groups.get(group));
        let members = group.into_iter().flatten();
        let peers = members.filter(|(member, on)| *member != address && **on == name).count();
        let memory = demands.iter().find(|it| it.supply.0.is_none()).and_then(left);
        let guests = ledger.promised.get(&(None, Some(name.clone()))).copied();
        let is_away = needs.beside.as_ref() != Some(&name);
        ranked.push((is_short, peers, Reverse(memory), guests, is_away, name));
    }
    ranked.into_iter().min().map(|(.., name)| name).ok_or_else(|| {
        let reasons = iac_core::text::printable;
        let reasons: Vec<_> = refusals.iter().map(|refusal| reasons(refusal)).collect();
        Error::new("no node can take this guest").with_detail(reasons.join("\n"))
    })
}

async fn require_fit(api: &Connection, name: &str, needs: &Needs) -> Result<()> {
    let node = require_node(api, name).await?;
    if let Some(cpus) = node.cpus.filter(|cpus| u64::from(*cpus) < needs.cpus) {
        return Err(format!("it has {cpus} CPUs, not {}", needs.cpus).into());
    }
    for (datastore, _) in &needs.volumes {
        require_datastore(api, name, datastore, needs.content).await?;
    }
    for bridge in &needs.bridges {
        require_bridge(api, name, bridge).await?;
    }
    for file in &needs.files {
        require_file(api, name, file).await?;
    }
    Ok(())
}

async fn demands(api: &Connection, name: &str, needs: &Needs) -> Result<Vec<Demand>> {
    let total = api.facts.nodes().await?.iter().find(|it| it.name == name).and_then(|it| it.memory);
    let committed = api.committed_memory(name).await?;
    let free = total.map(|total| total.saturating_sub(committed));
    let mut demands = vec![Demand { supply: (None, Some(name.into())), bytes: needs.memory, free }];
    for (datastore, bytes) in needs.volumes.iter().filter(|(_, bytes)| *bytes > 0) {
        let Some(storage) = api.facts.storage(name, datastore).await? else { continue };
        let supply = (Some(storage.name), (!storage.shared).then(|| name.to_owned()));
        match demands.iter_mut().find(|demand| demand.supply == supply) {
            Some(demand) => demand.bytes = demand.bytes.saturating_add(*bytes),
            None if storage.total.is_none_or(|total| total == 0) => {}
            None => demands.push(Demand { supply, bytes: *bytes, free: storage.available }),
        }
    }
    Ok(demands)
}

/// Counts the guest at `address` against `node`, and gives a warning for each thing that runs out.
pub(crate) async fn book(
    api: &Connection,
    address: &str,
    node: &str,
    needs: &Needs,
) -> Result<Vec<String>> {
    if let Some(group) = &needs.spread {
        api.placements.locate(group, address, node);
    }
    let demands = demands(api, node, needs).await?;
    let amounts: BTreeMap<_, _> = demands.iter().map(|it| (it.supply.clone(), it.bytes)).collect();
    let mut ledger = api.placements.ledger();
    if let Some(earlier) = ledger.bookings.get(address).cloned() {
        if earlier.amounts == amounts {
            return Ok(earlier.warnings);
        }
        for (supply, bytes) in earlier.amounts {
            ledger.promised.entry(supply).and_modify(|sum| *sum = sum.saturating_sub(bytes));
        }
    }
    let mut warnings = Vec::new();
    for Demand { supply, bytes, free } in demands.into_iter().filter(|demand| demand.bytes > 0) {
        let promised = ledger.promised.entry(supply.clone()).or_default();
        *promised = promised.saturating_add(bytes);
        let Some(free) = free.filter(|free| free < promised) else { continue };
        let what = match supply.0 {
            Some(datastore) => format!("the datastore {datastore:?} on {node}"),
            None => format!("the memory of {node}"),
        };
        let (free, asked) = (free >> 30, promised.div_ceil(1 << 30));
        warnings.push(format!(
            "{what} will not suffice: {free} GiB is free, and with this guest the plan asks for \
             {asked} GiB"
        ));
    }
    let booking = Booking { node: node.to_owned(), amounts, warnings: warnings.clone() };
    ledger.bookings.insert(address.to_owned(), booking);
    Ok(warnings)
}
