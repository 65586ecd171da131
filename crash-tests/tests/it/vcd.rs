//! The simulated organization.

use std::collections::BTreeSet;

use crash_tests::Stage;
use iac_core::Scope;
use iac_sim::{Injection, When, vcd};
use vcd_client::api::Config;

use super::platform::{Platform, quick_retry, traffic};

pub struct Organization(vcd::Simulator);

super::sweeps!(Organization);

impl Platform for Organization {
    const NAME: &'static str = "Vcd";

    fn start() -> Self {
        let sim = vcd::Simulator::start(vcd::Config::default()).unwrap();
        sim.create_vm("demo", "web", "alma-9").unwrap();
        Self(sim)
    }

    fn declare(&self, s: &Scope, stage: Stage) {
        let sim = &self.0;
        let config = Config::new().endpoint(sim.endpoint()).ca_pem(sim.ca_pem()).org(sim.org());
        let config = config.login(sim.username(), sim.password()).retry(quick_retry());
        crash_tests::vcd::declare(s, config.into(), stage);
    }

    fn objects(&self) -> Vec<String> {
        let vapps = self.0.vapps().into_iter();
        let vapps =
            vapps.map(|it| format!("{} {:?} {}", it.name, it.description, it.networks.len()));
        let vms = self.0.vms().into_iter().map(|it| {
            let customization = (it.customization.enabled, it.customization_runs.len());
            let state = (it.powered_on, it.memory_mb, it.nics.len(), customization);
            let vapp = self.0.vapp(&it.vapp).map(|vapp| vapp.name);
            format!("{vapp:?} {} {:?} {state:?}", it.name, it.description)
        });
        let disks = self.0.disks().into_iter();
        let disks = disks.map(|it| format!("{} {:?} {}", it.name, it.description, it.size_mb));
        let mut objects: Vec<String> = vapps.chain(vms).chain(disks).collect();
        objects.sort();
        objects
    }

    fn machines(&self) -> BTreeSet<String> {
        self.0.vms().into_iter().map(|vm| vm.id).collect()
    }

    fn expire_logins(&self, when: When) -> Injection {
        self.0.before_request(when, |organization| organization.expire_sessions())
    }

    traffic!();
}
