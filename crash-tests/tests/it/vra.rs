//! The simulated tenant.

use std::collections::BTreeSet;

use crash_tests::Stage;
use iac_core::Scope;
use iac_sim::{Injection, When, vra};
use serde_json::json;
use vra_client::api;

use super::platform::{Platform, quick_retry, traffic};

pub struct Tenant(vra::Simulator);

super::sweeps!(Tenant);

impl Platform for Tenant {
    const NAME: &'static str = "Vra";

    fn start() -> Self {
        let sim = vra::Simulator::start(vra::Config::default()).unwrap();
        sim.deploy_catalog_item("platform", "linux-vm", "theirs", json!({ "vmCount": 1 })).unwrap();
        Self(sim)
    }

    fn declare(&self, s: &Scope, stage: Stage) {
        let config = api::Config::new().endpoint(self.0.endpoint()).ca_pem(self.0.ca_pem());
        crash_tests::vra::declare(
            s,
            config.refresh_token(self.0.refresh_token()).retry(quick_retry()).into(),
            stage,
        );
    }

    fn objects(&self) -> Vec<String> {
        let blueprints = self.0.blueprints().into_iter();
        let blueprints =
            blueprints.map(|it| format!("{} {:?} {:?}", it.name, it.description, it.versions));
        let deployments = self.0.deployments().into_iter().map(|it| {
            let machines = it.machines().len();
            format!("{} {:?} {} {} {machines}", it.name, it.description, it.status, it.inputs)
        });
        let mut objects: Vec<String> = blueprints.chain(deployments).collect();
        objects.sort();
        objects
    }

    fn machines(&self) -> BTreeSet<String> {
        self.0.deployments().iter().flat_map(|it| it.machines()).map(|vm| vm.id).collect()
    }

    fn expire_logins(&self, when: When) -> Injection {
        self.0.before_request(when, |tenant| tenant.expire_sessions())
    }

    traffic!();
}
