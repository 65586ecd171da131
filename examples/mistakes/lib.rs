//! Mistakes that do not compile. Each `// error:` gives words from the compiler's message about the
//! line below it.

#![cfg(not(feature = "no-mistakes"))]

use iac_core::prelude::*;
use pve_client::{Disk, Nic, Vm, VmRef};
use vcd_client::VappVm;
use vcd_client::data::{Catalog, CatalogRef};

fn fields(s: &Scope, catalog: &CatalogRef) {
    // error: this `Vm` lacks its required field `name`
    s.resource("a", Vm::builder().node("pve1"));
    // error: this field takes a `TemplateId`
    VappVm::builder().vapp_template_id(catalog.id());
    // error: this field takes a `MiB`
    Vm::builder().memory(4096);
    // error: this field takes a `GiB`
    Disk::scsi(0).size(32);
    // error: this field takes a `u32`, which cannot be given as text
    Vm::builder().cores("two");
    // error: start with the type's `builder()`
    s.resource("b", "web");
    // error: write a size as `MiB(512)` or `GiB(4)`
    Vm::builder().memory(4.5);
    // error: declare a resource with `s.resource(..)`
    s.data("e", Vm::builder().name("web"));
    // error: declare a look-up with `s.data(..)`
    s.resource("f", Catalog::named("templates"));
    // error: as in `Proxmox::from(config)`
    s.provider(pve_client::api::Config::new());
    // error: expected `Disk`, found `Nic`
    Vm::builder().disk(Nic::bridge("vmbr0"));
}

fn values(s: &Scope, db: &VmRef) {
    // error: build text with `interpolate!(..)`
    let _ = format!("db-{}", db.vm_id());
    // error: gather values with `Value::all(list)`
    s.output("ids", vec![db.vm_id()]);
    // error: of a resource, pick a field
    s.output("db", db);
}

/// What those messages suggest has to compile.
fn remedies(s: &Scope, db: &VmRef, names: Value<Vec<String>>) -> Result<()> {
    s.provider(pve_client::Proxmox::from(pve_client::api::Config::new()));
    s.output("name", interpolate!("db-{id}", id = db.vm_id()));
    s.output("list", Value::all([db.vm_id()]));
    s.output("map", Value::all_by_key([("db", db.vm_id())]));
    s.output(
        "object",
        vars!(id = db.vm_id(), ip = db.ip_address(), about = db.description().required()),
    );
    s.for_each("web", s.known(names)?, |name, _| Vm::builder().name(name));
    Ok(())
}

fn collections(s: &Scope, sizes: Vec<u32>, names: Value<Vec<String>>) {
    // error: use `for_each_by`
    s.for_each("c", &sizes, |name, _| Vm::builder().name(name));
    // error: content with `s.known(value)?`
    s.for_each("d", names, |name, _| Vm::builder().name(name));
}
