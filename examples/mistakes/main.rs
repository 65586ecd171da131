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
    // error: this field takes a `u32`, which cannot be given as text
    Vm::builder().cores("two");
    // error: start with the type's `builder()`
    s.resource("b", "web");
    // error: expected `Disk`, found `Nic`
    Vm::builder().disk(Nic::bridge("vmbr0"));
}

fn values(s: &Scope, db: &VmRef) {
    // error: build text with `interpolate!(..)`
    let _ = format!("db-{}", db.vm_id());
    // error: gather values with `Value::all(list)`
    s.output("ids", vec![db.vm_id()]);
}

fn collections(s: &Scope, sizes: Vec<u32>, names: Value<Vec<String>>) {
    // error: use `for_each_by`
    s.for_each("c", &sizes, |name, _| Vm::builder().name(name));
    // error: content with `s.known(value)?`
    s.for_each("d", names, |name, _| Vm::builder().name(name));
}

fn main() {}
