//! A fleet of VMs in one vApp, one for each entry of `vm_list` in `terraform.tfvars`.
//!
//! ```sh
//! cargo run --bin iac-sim -- -- cargo run --example vcd-fleet -- -chdir=examples/vcd-fleet apply
//! ```
//!
//! Add `-var vm_inventory=machines.csv` or `-var vm_inventory=machines` to take the VMs from a
//! spreadsheet or from a folder of YAML files. For a real tenant, leave the simulator out and set
//! `VCD_URL`, `VCD_ORG`, `VCD_VDC`, `VCD_USER` and `VCD_PASSWORD`.

mod connection;

use std::net::IpAddr;
use std::path::PathBuf;

use iac_core::inputs::Inventory;
use iac_core::prelude::*;
use iac_core::template::Template;
use serde::Deserialize;
use serde_json::json;
use vcd_client::{CloudDirector, Customization, Nic, VappVm, data};

#[derive(Deserialize)]
struct Vars {
    vcd_catalog_name: String,
    vcd_template_name: String,
    vapp_name: String,
    org_net: String,
    vm_ip_mask: u8,
    vm_gw: IpAddr,
    vm_dns: String,
    vm_list: Option<IndexMap<String, Machine>>,
    /// A CSV file or a folder of YAML files, to be used in place of `vm_list`.
    vm_inventory: Option<PathBuf>,
    /// The script's template, if it is not `initscript.tftpl`.
    vm_script: Option<PathBuf>,
    #[serde(flatten)]
    connection: connection::Vars,
}

#[derive(Clone, Deserialize)]
struct Machine {
    ip: IpAddr,
    ram: Option<MiB>,
    cpus: Option<u32>,
    cpu_cores: Option<u32>,
    customization: Customize,
}

/// `"once"` runs the script at first boot and then switches customization off, in one apply.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Customize {
    True,
    False,
    Once,
}

fn fleet(s: &Scope, vars: &Vars) -> Result<()> {
    s.provider(CloudDirector::from(vars.connection.config()));

    let catalog = s.data("my-catalog", data::Catalog::builder().name(&vars.vcd_catalog_name));
    let template = s.data(
        "my-vapp-template",
        data::VappTemplate::builder().catalog_id(catalog.id()).name(&vars.vcd_template_name),
    );
    let script = Template::read(vars.vm_script.clone().unwrap_or("initscript.tftpl".into()))?;

    s.for_each("VMs", machines(s, vars)?, |name, vm| {
        let initscript = script.render(&json!({
            "vm_name": name,
            "vm_ip_mask": format!("{}/{}", vm.ip, vars.vm_ip_mask),
            "vm_gw": vars.vm_gw,
            "vm_dns": vars.vm_dns,
        }))?;
        let customization = match vm.customization {
            Customize::True => Customization::on(),
            Customize::False => Customization::off(),
            Customize::Once => Customization::once(),
        };
        Ok(VappVm::builder()
            .vapp_name(&vars.vapp_name)
            .name(name)
            .computer_name(name)
            .vapp_template_id(template.id())
            .memory(vm.ram.unwrap_or(MiB(4096)))
            .cpus(vm.cpus.unwrap_or(2))
            .cpu_cores(vm.cpu_cores.unwrap_or(2))
            .nic(Nic::manual(&vars.org_net, vm.ip))
            .customization(customization.initscript(initscript)))
    });
    Ok(())
}

fn machines(s: &Scope, vars: &Vars) -> Result<IndexMap<String, Machine>> {
    let loaded = match &vars.vm_inventory {
        None => return vars.vm_list.clone().context("set `vm_list` or `vm_inventory`"),
        Some(path) if path.is_dir() => Inventory::folder(path).load()?,
        Some(path) => Inventory::table(path, "name").load()?,
    };
    Ok(loaded.report_to(s))
}

fn main() -> ExitCode {
    iac_core::cli::run(fleet)
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use iac_core::inputs::Variables;
    use iac_core::testing::plan;
    use vcd_client::CustomizationMode::{Off, On, Once};

    use super::*;

    fn here(name: &str) -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join("vcd-fleet").join(name)
    }

    fn vars() -> Result<Vars> {
        let vars = Variables::new().file(here("terraform.tfvars")).load()?.strict()?;
        Ok(Vars { vm_script: Some(here("initscript.tftpl")), ..vars })
    }

    #[test]
    fn each_vm_gets_its_own_script_and_the_defaults() -> Result<()> {
        let plan = plan(fleet, vars()?)?;
        let vm =
            plan.resource(r#"vcd_vapp_vm.VMs["web-1"]"#)?.after::<VappVm>().context("no VM")?;
        assert_eq!((vm.memory, vm.cpus), (Known(MiB(4096)), Known(2)));
        let script = vm.customization.context("no customization")?.initscript;
        assert!(script.known().is_some_and(|script| script.contains("172.30.1.11/16")));

        let modes = plan.created::<VappVm>().filter_map(|vm| Some(vm.customization?.mode));
        assert_eq!(Vec::from_iter(modes), [Known(Once), Known(On), Known(Off)]);
        Ok(())
    }

    #[test]
    fn the_spreadsheet_and_the_folder_describe_the_same_vms() -> Result<()> {
        let described = |vm_inventory| -> Result<_> {
            let plan = plan(fleet, Vars { vm_inventory, ..vars()? })?;
            let mut vms = Vec::from_iter(plan.created::<VappVm>().map(|vm| format!("{vm:?}")));
            vms.sort();
            Ok(vms)
        };
        assert_eq!(described(Some(here("machines.csv")))?, described(None)?);
        assert_eq!(described(Some(here("machines")))?, described(None)?);
        Ok(())
    }

    #[test]
    fn two_vms_cannot_share_an_address() -> Result<()> {
        let mut vars = vars()?;
        let vms = vars.vm_list.as_mut().context("no list")?;
        vms["web-2"].ip = vms["web-1"].ip;
        let error = plan(fleet, vars).err().context("the plan went through")?;
        assert!(error.to_string().contains("172.30.1.11"), "{error}");
        Ok(())
    }

    #[test]
    fn a_second_plan_is_empty() -> Result<()> {
        iac_core::testing::after(fleet, vars()?)?.plan(fleet, vars()?)?.assert_empty();
        Ok(())
    }
}
