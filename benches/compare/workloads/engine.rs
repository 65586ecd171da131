//! The engine alone, on `terraform_data`.

use std::net::Ipv4Addr;
use std::time::Duration;

use iac_core::Result;
use serde_json::{Map, Value as Json, json};

use super::PARALLELISM;
use crate::Settings;
use crate::project::{PATIENCE, Project, Side, Stack, require_count};
use crate::race::race;

const COMMANDS: [&str; 3] = ["plan", "apply", "no-change plan"];

pub fn against_peers(settings: &Settings, size: usize) -> Result<()> {
    all_commands(settings, &settings.sides, "flat", size).map(drop)
}

pub fn growth(settings: &Settings) -> Result<()> {
    for shape in ["flat", "pairs", "chain"] {
        let small = all_commands(settings, &[Side::Ours], shape, 10_000)?;
        let large = all_commands(settings, &[Side::Ours], shape, 100_000)?;
        println!();
        for (command, (small, large)) in COMMANDS.iter().zip(small.into_iter().zip(large)) {
            let growth = large.div_duration_f64(small);
            println!("{shape}, {command}: 100,000 take {growth:.1} times as long as 10,000");
        }
    }
    Ok(())
}

pub fn stack(shape: &'static str, size: usize) -> Stack {
    let machines = (0..size).map(|n| {
        let ip = Ipv4Addr::from(0x0a00_0000 + n as u32);
        (format!("vm{n:06}"), json!({ "ip": ip, "ram": 4096, "cpus": 2 }))
    });
    let variables = json!({ "vm_list": machines.collect::<Map<_, _>>() });
    Stack { name: shape, hcl: include_str!("../peers/flat.tf"), variables }
}

fn all_commands(
    settings: &Settings,
    sides: &[Side],
    shape: &'static str,
    size: usize,
) -> Result<[Duration; 3]> {
    let stack = stack(shape, size);
    let fresh = |side: usize| Project::new(settings, &sides[side], &stack);
    let [plan, apply, replan] =
        COMMANDS.map(|it| format!("Engine, {size} resources, {shape}: {it}"));
    let plan =
        race(settings, &plan, sides, |side| Ok(fresh(side)?.plan(size, settings.cap)?.into()))?;
    let apply = race(settings, &apply, sides, |side| {
        let project = fresh(side)?;
        let timing = project.apply(size, PARALLELISM, settings.cap)?;
        require_count(&timing, "resources in state", project.recorded().unwrap_or(0), size)?;
        Ok(timing.into())
    })?;

    let applied = (0..sides.len()).map(|side| {
        let project = fresh(side)?;
        match project.side {
            Side::Ours => project.apply(size, PARALLELISM, PATIENCE).map(drop)?,
            Side::Peer(_) => project.set_state(&peers_state(settings, &project.side, &stack)?)?,
        }
        Ok(project)
    });
    let applied = applied.collect::<Result<Vec<_>>>()?;
    let replan =
        race(settings, &replan, sides, |side| Ok(applied[side].plan(0, settings.cap)?.into()))?;
    Ok([plan, apply, replan])
}

/// A peer would take far too long to apply it, so the instance that it writes for one machine is
/// repeated. Its plan has to find no changes, which shows that the state is right.
fn peers_state(settings: &Settings, peer: &Side, whole: &Stack) -> Result<Json> {
    let one = Project::new(settings, peer, &stack(whole.name, 1))?;
    one.apply(1, PARALLELISM, PATIENCE)?;
    let mut state = one.state()?;
    let instances = &mut state["resources"][0]["instances"];
    let pattern = instances[0].take();
    let machines = whole.variables["vm_list"].as_object().into_iter().flatten();
    *instances = machines
        .map(|(name, machine)| {
            let mut instance = pattern.clone();
            instance["index_key"] = json!(name);
            instance["attributes"]["input"]["value"] = machine.clone();
            instance["attributes"]["output"]["value"] = machine.clone();
            instance
        })
        .collect();
    Ok(state)
}
