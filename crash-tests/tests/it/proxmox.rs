//! The simulated cluster.

use std::collections::BTreeSet;

use crash_tests::Stage;
use iac_core::Scope;
use iac_sim::{Injection, When, pve};
use pve_client::api;

use super::platform::{Platform, quick_retry, traffic};

pub struct Cluster(pve::Simulator);

super::sweeps!(Cluster);

impl Platform for Cluster {
    const NAME: &'static str = "Proxmox";

    fn start() -> Self {
        let sim = pve::Simulator::start(pve::Config::default()).unwrap();
        sim.create_template("pve1", 9000, &[("name", "golden"), ("scsi0", "local-lvm:8")]).unwrap();
        sim.create_vm("pve1", 100, &[("name", "web"), ("description", "theirs")]).unwrap();
        sim.put_file("pve2", "local:import/debian.qcow2", "theirs").unwrap();
        Self(sim)
    }

    fn declare(&self, s: &Scope, stage: Stage) {
        let config = api::Config::new().endpoint(self.0.endpoint()).ca_pem(self.0.ca_pem());
        let config = config.login(self.0.username(), self.0.password()).retry(quick_retry());
        crash_tests::proxmox::declare(s, config.into(), stage);
    }

    fn objects(&self) -> Vec<String> {
        let vms = self.0.vms().into_iter().map(|vm| {
            let options = ["name", "description", "cores"].map(|key| vm.option(key));
            let (keys, size) = (vm.config.keys(), vm.property("scsi0", "size"));
            format!("{options:?} {size:?} {} {} {:?} {keys:?}", vm.node, vm.running, vm.pending)
        });
        let volumes = self.0.all_volumes().into_iter().map(|volume| {
            let datastore = volume.volid.split(':').next().unwrap_or_default();
            format!("{:?} {datastore} {} {}", volume.node, volume.content, volume.size)
        });
        let mut objects: Vec<String> = vms.chain(volumes).collect();
        objects.sort();
        objects
    }

    fn machines(&self) -> BTreeSet<String> {
        self.0.vms().iter().filter_map(|vm| vm.property("smbios1", "uuid")).collect()
    }

    fn expire_logins(&self, when: When) -> Injection {
        self.0.before_request(when, |cluster| cluster.expire_sessions())
    }

    traffic!();
}
