//! The stacks as a real program, for real signals.

use crash_tests::{Stage, proxmox, vcd, vra};
use iac_core::prelude::*;

#[derive(serde::Deserialize)]
enum Platform {
    Proxmox,
    Vcd,
    Vra,
}

#[derive(serde::Deserialize)]
struct Vars {
    platform: Platform,
    stage: Stage,
}

fn main() -> ExitCode {
    iac_core::cli::run(|s, vars: &Vars| {
        match vars.platform {
            Platform::Proxmox => proxmox::declare(s, pve_client::Proxmox::from_env(), vars.stage),
            Platform::Vcd => vcd::declare(s, vcd_client::CloudDirector::from_env(), vars.stage),
            Platform::Vra => vra::declare(s, vra_client::Vra::from_env(), vars.stage),
        }
        Ok(())
    })
}
