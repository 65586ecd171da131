//! Plans and creations on the three simulators.

use std::time::Duration;

use iac_core::{Context, Result};
use iac_sim::{pve, vcd, vra};
use serde_json::json;

use super::PARALLELISM;
use crate::Settings;
use crate::project::{PATIENCE, Project, Side, Stack, require_count};
use crate::race::{Sample, race};

const LATENCY: Duration = Duration::from_millis(5);
const PROXMOX_TASK: Duration = Duration::from_millis(500);
const VCD_TASK: Duration = Duration::from_millis(200);
/// The client's limit of two allocations at once, on each of three datastores.
const PROXMOX_ALLOCATIONS: usize = 6;

const BLUEPRINT: &str = "formatVersion: 1
inputs:
  size: {type: string, enum: [small, large]}
resources:
  server:
    type: Cloud.vSphere.Machine
    properties: {flavor: '${input.size}', image: Debian_13}
";

pub fn proxmox_plan(settings: &Settings) -> Result<()> {
    let sim =
        pve::Simulator::start(pve::Config::default().latency(LATENCY)).context("simulator")?;
    let projects = applied(settings, &proxmox(1000), 1000, &sim.env())?;
    no_change_plan(settings, "Proxmox VE, 1000 VMs", &projects, || sim.request_count())
}

pub fn proxmox_create(settings: &Settings) -> Result<()> {
    let (size, sides) = (100, sides(settings));
    let mut critical_path = Duration::ZERO;
    let ours = race(settings, "Proxmox VE: create 100 VMs", sides, |side| {
        let config = pve::Config::default().latency(LATENCY).task_time(PROXMOX_TASK);
        let sim = pve::Simulator::start(config).context("simulator")?;
        let project = Project::new(settings, &sides[side], &proxmox(size))?.on(sim.env());
        let create = || project.apply(size, PARALLELISM, settings.cap);
        let mut sample = Sample::served(|| sim.request_count(), create)?;
        let running = sim.vms().iter().filter(|vm| vm.running).count();
        require_count(&sample.timing, "running VMs", running, size)?;
        let tasks = sim.tasks().len();
        sample.notes.push(format!("{tasks} tasks"));
        if project.side == Side::Ours {
            critical_path = PROXMOX_TASK * shortest_schedule(size, tasks / size);
        }
        Ok(sample)
    })?;
    let ratio = ours.div_duration_f64(critical_path);
    println!("  {ratio:.2} times the critical path of {critical_path:?}, which counts only tasks");
    Ok(())
}

/// In task times. A VM holds a slot for all of its tasks, and the first of them allocates.
fn shortest_schedule(mut waiting: usize, tasks_each: usize) -> u32 {
    let (mut tasks_left, mut elapsed) = (Vec::new(), 0);
    while waiting > 0 || !tasks_left.is_empty() {
        let starting = waiting.min(PROXMOX_ALLOCATIONS).min(PARALLELISM - tasks_left.len());
        waiting -= starting;
        tasks_left.extend(std::iter::repeat_n(tasks_each, starting));
        tasks_left = tasks_left.into_iter().filter(|left| *left > 1).map(|left| left - 1).collect();
        elapsed += 1;
    }
    elapsed
}

pub fn vcd_plan(settings: &Settings) -> Result<()> {
    let sim = vcd_simulator(10, Duration::ZERO)?;
    let projects = applied(settings, &cloud_director(200, 10), 200, &sim.env())?;
    no_change_plan(settings, "Cloud Director, 200 VMs in 10 vApps", &projects, || {
        sim.request_count()
    })
}

pub fn vcd_create(settings: &Settings) -> Result<()> {
    let (size, sides) = (24, sides(settings));
    let timed = race(settings, "Cloud Director: create 24 VMs in one vApp", sides, |side| {
        let sim = vcd_simulator(1, VCD_TASK)?;
        let project = Project::new(settings, &sides[side], &cloud_director(size, 1))?.on(sim.env());
        let create = || project.apply(size, PARALLELISM, settings.cap);
        let mut sample = Sample::served(|| sim.request_count(), create)?;
        let running = sim.vms_in("app0").iter().filter(|vm| vm.powered_on).count();
        require_count(&sample.timing, "running VMs", running, size)?;
        let (all, holding) = (sim.tasks().len(), sim.tasks_holding("app0"));
        sample.notes.push(format!("{all} tasks of which {holding} hold the vApp"));
        sample.notes.extend(sample.timing.is_capped.then(|| format!("{running} VMs done")));
        Ok(sample)
    });
    timed.map(drop)
}

pub fn vra_plan(settings: &Settings) -> Result<()> {
    let sim =
        vra::Simulator::start(vra::Config::default().latency(LATENCY)).context("simulator")?;
    sim.create_blueprint("platform", "server", BLUEPRINT).context("the blueprint")?;
    sim.create_version("server", "1", true).context("the blueprint's version")?;
    let (hcl, variables) = (include_str!("../peers/vra.tf"), json!({ "size": 200 }));
    let projects = applied(settings, &Stack { name: "vra", hcl, variables }, 200, &sim.env())?;
    no_change_plan(settings, "vRA, 200 deployments", &projects, || sim.request_count())
}

fn proxmox(size: usize) -> Stack {
    let (hcl, variables) = (include_str!("../peers/proxmox.tf"), json!({ "size": size }));
    Stack { name: "proxmox", hcl, variables }
}

fn cloud_director(size: usize, vapps: usize) -> Stack {
    let variables = json!({ "size": size, "vapps": vapps });
    Stack { name: "vcd", hcl: include_str!("../peers/vcd.tf"), variables }
}

fn vcd_simulator(vapps: usize, task_time: Duration) -> Result<vcd::Simulator> {
    let config = vcd::Config::default().vapps((0..vapps).map(|n| format!("app{n}")));
    vcd::Simulator::start(config.latency(LATENCY).task_time(task_time)).context("simulator")
}

/// Without providers there are no peers.
fn sides(settings: &Settings) -> &[Side] {
    if settings.plugins.is_some() { &settings.sides } else { &settings.sides[..1] }
}

/// Every side, managing the same objects: a peer creates them, and we adopt its state.
fn applied(
    settings: &Settings,
    stack: &Stack,
    size: usize,
    environment: &[(String, String)],
) -> Result<Vec<Project>> {
    let project = |side| Ok(Project::new(settings, side, stack)?.on(environment.to_vec()));
    let projects = sides(settings).iter().map(project).collect::<Result<Vec<_>>>()?;
    let Some((maker, others)) = projects.split_last() else { return Ok(projects) };
    maker.apply(size, 200, PATIENCE)?;
    for other in others {
        other.set_state(&maker.state()?)?;
    }
    projects[0].apply(0, PARALLELISM, PATIENCE)?;
    Ok(projects)
}

fn no_change_plan(
    settings: &Settings,
    subject: &str,
    projects: &[Project],
    requests: impl Fn() -> u64,
) -> Result<()> {
    let plan = |side: usize| Sample::served(&requests, || projects[side].plan(0, settings.cap));
    race(settings, &format!("{subject}: no-change plan"), sides(settings), plan).map(drop)
}
