//! The database, the web tier and the cache.

use std::net::Ipv4Addr;

use iac_core::prelude::*;
use pve_client::{CloudConfig, CloudInit, Container, ContainerNic, Disk, DownloadFile, Nic, Vm};

use crate::Vars;
use crate::network::Network;

pub struct Addresses {
    pub database: Value<Ipv4Addr>,
    pub cache: Value<Ipv4Addr>,
    pub web: Value<Vec<Ipv4Addr>>,
}

pub fn declare(s: &Scope, vars: &Vars, network: &Network) -> Result<Addresses> {
    let node = vars.nodes.first().context("`nodes` is empty")?;
    let download =
        |datastore, url| DownloadFile::builder().node(node).datastore(datastore).url(url);
    let image = s.resource("vm", download(vars.datastore.as_str(), &vars.vm_image)).volume_id();
    let template = s.resource("container", download("local", &vars.container_image)).volume_id();

    let server = |name: &str, number: usize, package: &str| {
        let nic = Nic::bridge(&network.bridge).firewall(true).ipv4(network.address(number)?);
        let login = CloudInit::builder().user("ops").ssh_keys(&vars.ssh_keys);
        let login = login.dns_servers(&vars.dns_servers);
        Ok::<_, Error>(
            Vm::builder()
                .name(name)
                .nodes(&vars.nodes)
                .cores(2)
                .disk(Disk::scsi(0).datastore(&vars.datastore).size(GiB(20)).import_from(&image))
                .nic(nic.gateway(network.gateway()?))
                .cloud_init(login.user_data(CloudConfig::new().packages([package]))),
        )
    };

    let data = Disk::scsi(1).datastore(&vars.datastore).size(GiB(100));
    let db = server("db", 10, "postgresql")?.tags(["data"]).memory(GiB(8)).disk(data);
    let db = s.prevent_destroy().resource("db", db.protection(true).on_boot(true));
    network.shield(s, "db", db.vm_id(), &network.internal);

    let nic = ContainerNic::bridge(&network.bridge).firewall(true).ipv4(network.address(11)?);
    let cache = Container::builder().name("cache").node(node).tags(["data"]).os_template(template);
    let cache = cache.datastore("local-lvm").disk_size(GiB(4)).ssh_keys(&vars.ssh_keys);
    let cache = s.resource("cache", cache.nic(nic.gateway(network.gateway()?)));
    network.shield(s, "cache", cache.vm_id(), &network.internal);

    let web = s.depends_on(&db).rolling(1).count("web", vars.web_servers, |n| {
        let vm = server(&format!("web{n}"), 20 + n, "nginx")?;
        Ok(vm.tags(["web"]).memory(vars.web_memory).spread("web"))
    });
    for (n, vm) in &web {
        network.shield(s, &format!("web{n}"), vm.vm_id(), &network.public);
    }

    Ok(Addresses { database: db.ipv4(), cache: cache.ipv4(), web: web.list(|vm| vm.ipv4()) })
}
