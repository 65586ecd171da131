//! What Rust costs a user: the first build of a new project, and each edit after it.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use iac_core::{Context, Result};
use iac_sim::pve;
use tempfile::TempDir;

use crate::project::{PATIENCE, Side, require_count};
use crate::race::race;
use crate::{Settings, stopwatch};

const STACK: &str = r#"
use iac_core::prelude::*;
use pve_client::{Disk, DownloadFile, Nic, Proxmox, Vm};

#[derive(serde::Deserialize)]
struct Vars {
    servers: IndexMap<String, String>,
}

fn lab(s: &Scope, vars: &Vars) -> Result<()> {
    s.provider(Proxmox::from_env());
    let image = DownloadFile::builder().node("pve1").datastore("local");
    let debian = s.resource("debian", image.url("https://images.example/debian-13.qcow2"));
    let web = s.for_each("web", &vars.servers, |name, address| {
        Vm::builder().name(name).node("pve1").cores(CORES).memory(GiB(4))
            .disk(Disk::scsi(0).datastore("local-lvm").size(GiB(32)).import_from(debian.volume_id()))
            .nic(Nic::bridge("vmbr0").ipv4(address).gateway("192.0.2.1"))
    });
    s.output("ips", web.collect(|vm| vm.ipv4()));
    Ok(())
}

fn main() -> ExitCode {
    iac_core::cli::run(lab)
}
"#;

/// The project is as `cargo new` and `cargo add` leave it, with the default profile.
pub fn edit_and_plan(settings: &Settings) -> Result<()> {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let folder = TempDir::new()?;
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text);
    let manifest = format!(
        "[package]\nname = \"lab\"\nedition = \"2024\"\n\n[dependencies]\n\
         iac-core.path = {:?}\npve-client.path = {:?}\n\
         serde = {{ version = \"1\", features = [\"derive\"] }}\n",
        checkout.join("iac-core"),
        checkout.join("pve-client"),
    );
    write("Cargo.toml", &manifest)?;
    write("terraform.tfvars", r#"servers = { a = "192.0.2.11/24", b = "192.0.2.12/24" }"#)?;
    fs::copy(checkout.join("Cargo.lock"), folder.path().join("Cargo.lock"))?;
    fs::create_dir(folder.path().join("src"))?;

    let sim = pve::Simulator::start(pve::Config::default()).context("simulator")?;
    let mut cores = 0;
    let mut edit_and_plan = || {
        cores += 1;
        write("src/main.rs", &STACK.replace("CORES", &cores.to_string()))?;
        let mut cargo = stopwatch::command(env!("CARGO"))?;
        (cargo.args(["run", "--quiet", "--offline", "--", "plan"]).current_dir(&folder))
            .env_remove("CARGO_TARGET_DIR")
            .env_remove("CARGO_INCREMENTAL")
            .envs(sim.env());
        let timing = stopwatch::time(&mut cargo, PATIENCE)?;
        require_count(&timing, "plans", timing.summary.matches("Plan: 3 to add").count(), 1)?;
        Ok::<_, iac_core::Error>(timing)
    };
    let cold = edit_and_plan()?.wall.as_secs_f64();
    let title = "Edit one line of a Proxmox stack, then `cargo run -- plan`";
    race(settings, title, &[Side::Ours], |_| edit_and_plan().map(Into::into))?;
    println!("  the first build took {cold:.0} s, for {} crates", crates(folder.path())?);
    Ok(())
}

fn crates(project: &Path) -> Result<usize> {
    let mut tree = Command::new(env!("CARGO"));
    tree.args(["tree", "--offline", "--edges=normal,build", "--prefix=none"]).current_dir(project);
    let listing = String::from_utf8_lossy(&tree.output()?.stdout).replace(" (*)", "");
    Ok(listing.lines().skip(1).collect::<std::collections::HashSet<_>>().len())
}
