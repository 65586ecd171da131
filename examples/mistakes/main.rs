//! Mistakes that do not compile. Each `// error:` gives words from the compiler's message about the
//! line below it.

use iac_core::prelude::*;
use pve_client::{Disk, Nic, Vm, VmRef};
use vcd_client::{VappVm, data::CatalogRef};

fn fields(s: &Scope, catalog: &CatalogRef) {
    // error: this `Vm` lacks its required field `name`
    s.resource("a", Vm::builder().node("pve1"));
    // error: this field takes a `TemplateId`
    VappVm::builder().vapp_template_id(catalog.id());
    // error: this field takes a `MiB`
    Vm::builder().memory(4096);
    // error: this field takes a `GiB`
    Disk::scsi(0).size(32);
    // error: this field takes a `u32`
    Vm::builder().cores("two");
    // error: start with the type's `builder()`
    s.resource("b", "web");
    // error: NicBuilder
    Vm::builder().disk(Nic::bridge("vmbr0"));
}

fn values(s: &Scope, db: &VmRef, names: Value<Vec<String>>) {
    // error: build text with `interpolate!(..)`
    let _ = format!("db-{}", db.vm_id());
    // error: get the collection with `s.known(value)?`
    for _ in names {}
    // error: compare inside `.map(..)`
    let _ = db.vm_id() == 100;
    // error: gather values with `Value::all(list)`
    s.output("ids", vec![db.vm_id()]);
}

fn collections(s: &Scope, sizes: Vec<u32>, names: Value<Vec<String>>) {
    // error: use `for_each_by`
    s.for_each("c", &sizes, |name, _| Vm::builder().name(name));
    // error: get the collection with `s.known(value)?`
    s.for_each("d", names, |name, _| Vm::builder().name(name));
}

fn main() {}
