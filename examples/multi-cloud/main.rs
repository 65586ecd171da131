//! One stack over three platforms: a database on Proxmox, application servers from the vRA catalog
//! that are told its address, and a proxy on Cloud Director that is told theirs.
//!
//! ```sh
//! cargo run --bin iac-sim -- -- cargo run --example multi-cloud -- -chdir=examples/multi-cloud apply
//! ```
//!
//! Nothing here states an order. It follows from where each address is used.
//! The names are those of the simulator, and the database's disk is empty: `pve-images` shows how to
//! start from an image.

use std::net::{IpAddr, Ipv4Addr};

use iac_core::prelude::*;
use pve_client::{Disk, Proxmox, Vm};
use serde::Deserialize;
use vcd_client::{CloudDirector, Customization, VappVm};
use vra_client::{Deployment, DeploymentRef, Vra};

#[derive(Deserialize)]
#[serde(default)]
struct Vars {
    db_address: Ipv4Addr,
    app_servers: u32,
}

impl Default for Vars {
    fn default() -> Self {
        Self { db_address: Ipv4Addr::new(192, 0, 2, 20), app_servers: 2 }
    }
}

fn shop(s: &Scope, vars: &Vars) -> Result<()> {
    s.provider(Proxmox::from_env());
    s.provider(Vra::from_env());
    s.provider(CloudDirector::from_env());

    let db = database(s, vars.db_address);
    let app = application(s, vars.app_servers, &db);
    let proxy = proxy(s, &app);

    s.output("db_address", db);
    s.output("app_addresses", app.addresses_by_vm_name());
    s.output("proxy_address", proxy);
    Ok(())
}

fn database(s: &Scope, address: Ipv4Addr) -> Value<Ipv4Addr> {
    let vm = Vm::builder()
        .name("shop-db")
        .node("pve1")
        .memory(GiB(8))
        .disk(Disk::scsi(0).datastore("local-lvm").size(GiB(64)))
        .nic(pve_client::Nic::bridge("vmbr0").ipv4(format!("{address}/24")));
    s.resource("db", vm).ipv4()
}

fn application(s: &Scope, servers: u32, db: &Value<Ipv4Addr>) -> DeploymentRef {
    let project = s.data("platform", vra_client::data::Project::named("platform"));
    let linux = s.data("linux", vra_client::data::CatalogItem::named("linux-vm"));
    let cloud_config = interpolate!(
        "#cloud-config\nwrite_files:\n  - path: /etc/shop/db\n    content: '{}'\n",
        db
    );

    let deployment = Deployment::builder()
        .name("shop-app")
        .project_id(project.id())
        .catalog_item_id(linux.id())
        .input("vmCount", servers)
        .input("cloudConfig", cloud_config);
    s.resource("app", deployment)
}

fn proxy(s: &Scope, app: &DeploymentRef) -> Value<IpAddr> {
    use vcd_client::data::{Catalog, VappTemplate};

    let catalog = s.data("templates", Catalog::builder().name("templates"));
    let alma = s.data("alma", VappTemplate::builder().catalog_id(catalog.id()).name("alma-9"));
    let script = app.addresses_by_vm_name().map(|servers| proxy_script(servers.values()));

    let vm = VappVm::builder()
        .vapp_name("demo")
        .name("shop-proxy")
        .vapp_template_id(alma.id())
        .nic(vcd_client::Nic::pool("app-net"))
        .customization(Customization::once().initscript(script));
    s.resource("proxy", vm).nic(0).ip().required()
}

fn proxy_script<'a>(servers: impl Iterator<Item = &'a IpAddr>) -> String {
    let lines: String =
        servers.map(|address| format!("echo {address} >> /etc/backends\n")).collect();
    format!("#!/bin/sh\n{lines}")
}

fn main() -> ExitCode {
    iac_core::cli::run(shop)
}

#[cfg(test)]
mod tests {
    use iac_core::testing::plan;

    use super::*;

    #[test]
    fn the_application_is_told_where_the_database_is() -> Result<()> {
        let plan = plan(shop, Vars { db_address: "192.0.2.99".parse()?, ..Vars::default() })?;
        let app = plan.created::<Deployment>().next().context("no deployment")?;
        let cloud_config = app.named_inputs[1].value.known().context("it is not known yet")?;
        assert!(cloud_config.to_string().contains("'192.0.2.99'"));
        Ok(())
    }

    #[test]
    fn the_proxy_waits_for_the_addresses_that_vra_gives_out() -> Result<()> {
        let plan = plan(shop, Vars::default())?;
        let proxy = plan.created::<VappVm>().next().context("no proxy")?;
        assert_eq!(proxy.customization.context("no customization")?.initscript, Unknown);
        Ok(())
    }

    #[test]
    fn the_script_lists_each_server() -> Result<()> {
        let servers = ["10.0.0.1".parse()?, "10.0.0.2".parse()?];
        let script = "#!/bin/sh\necho 10.0.0.1 >> /etc/backends\necho 10.0.0.2 >> /etc/backends\n";
        assert_eq!(proxy_script(servers.iter()), script);
        Ok(())
    }

    #[test]
    fn a_second_plan_is_empty() -> Result<()> {
        iac_core::testing::after(shop, Vars::default())?
            .plan(shop, Vars::default())?
            .assert_empty();
        Ok(())
    }
}
