//! The stack that the playbooks drive.

mod fleet;

use iac_core::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(Deserialize)]
struct Vars {
    /// Required, because Ansible gives most commands no variables.
    owner: String,
    #[serde(default)]
    enabled: bool,
    #[serde(default)]
    items: usize,
    #[serde(default)]
    disks: Vec<Disk>,
    token: Option<Secret>,
    /// Whether there are machines on the three simulators.
    #[serde(default)]
    fleet: bool,
}

#[derive(Deserialize, Serialize)]
struct Disk {
    label: String,
    size: u32,
    thin: bool,
}

fn stack(s: &Scope, vars: &Vars) -> Result<()> {
    s.provider(pve_client::Proxmox::from_env());
    s.provider(vcd_client::CloudDirector::from_env());
    s.provider(vra_client::Vra::from_env());
    s.store_secrets_in_clear();

    s.count("item", vars.items, |_| TerraformData::builder().input(&vars.owner));
    if let Some(token) = &vars.token {
        s.resource("login", TerraformData::builder().input(token));
        s.sensitive_output("token", token);
    }
    if vars.fleet {
        fleet::declare(s);
    }

    let nas = AnsibleHost::builder().name("nas").groups(["nfs"]);
    s.module("storage").resource("nas", nas.variable("ansible_host", "192.0.2.9"));
    let group = AnsibleGroup::builder().name("storage").children(["nfs"]);
    s.resource("storage", group.variable("ansible_user", "ops"));

    s.output("owner", &vars.owner);
    s.output("enabled", vars.enabled);
    s.output("disks", &vars.disks);
    s.output("workspace", s.workspace());
    s.output("hosts", [json!({ "name": "nas", "ip": "192.0.2.9", "user": "ops", "group": "nfs" })]);
    Ok(())
}

fn main() -> ExitCode {
    iac_core::cli::run(stack)
}
