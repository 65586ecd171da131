//! A vApp with its network and a batch of VMs, and a disk.

use iac_core::prelude::*;
use vcd_client::{
    CloudDirector, Customization, IndependentDisk, Nic, Vapp, VappOrgNetwork, VappVm, data,
};

use crate::Stage;

/// Declares the stack as it is at `stage`.
pub fn declare(s: &Scope, provider: CloudDirector, stage: Stage) {
    s.provider(provider);

    let catalog = s.data("templates", data::Catalog::builder().name("templates"));
    let alma = data::VappTemplate::builder().catalog_id(catalog.id()).name("alma-9");
    let alma = s.data("alma", alma);

    let vapp = s.resource("shop", Vapp::builder().name("shop"));
    let network = VappOrgNetwork::builder().vapp_name(vapp.name()).org_network_name("app-net");
    let network = s.resource("net", network);

    let (is_updated, is_replaced) = (stage == Stage::Updated, stage == Stage::Replaced);
    s.replace_triggered_by(&Value::new(is_replaced)).for_each("vm", ["web", "db"], |name, _| {
        VappVm::builder()
            .vapp_name(vapp.name())
            .name(name)
            .computer_name(name)
            .description(if is_replaced { "second" } else { "first" })
            .vapp_template_id(alma.id())
            .memory(GiB(if is_updated { 2 } else { 4 }))
            .nic(Nic::pool(network.name()))
            .customization(Customization::once().initscript("#!/bin/sh\ntrue\n"))
    });

    let size = GiB(if is_updated { 2 } else { 1 });
    s.resource("data", IndependentDisk::builder().name("data").size(size));
}
