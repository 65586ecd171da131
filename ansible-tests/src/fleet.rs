//! A machine on each platform, and a host with all the text that Ansible might misread.

use iac_core::prelude::*;
use pve_client::Vm;
use serde_json::json;
use vcd_client::VappVm;
use vcd_client::data::{Catalog, VappTemplate};
use vra_client::Deployment;
use vra_client::data::{CatalogItem, Project};

pub fn declare(s: &Scope) {
    let nic = pve_client::Nic::bridge("vmbr0").ipv4("192.0.2.20/24");
    let vm = Vm::builder().name("db").node("pve1").tags(["sql", "eu-1"]);
    let db = s.resource("db", vm.nic(nic).cloud_init_datastore("local-lvm"));
    let more = AnsibleHost::builder().name("db").groups(["backed_up"]);
    s.resource("db", more.variable("listen", db.ipv4()));

    let shop = s.module("shop");
    let catalog = shop.data("templates", Catalog::builder().name("templates"));
    let alma = shop.data("alma", VappTemplate::builder().catalog_id(catalog.id()).name("alma-9"));
    let proxy = VappVm::builder().vapp_name("demo").name("proxy").vapp_template_id(alma.id());
    shop.resource("proxy", proxy.nic(vcd_client::Nic::pool("app-net")));

    let project = shop.data("platform", Project::named("platform"));
    let linux = shop.data("linux", CatalogItem::named("linux-vm"));
    let app = Deployment::builder().name("app").project_id(project.id());
    shop.resource("app", app.catalog_item_id(linux.id()).input("vmCount", 2));

    let awkward = json!({
        "template": "{{ 6 * 7 }}",
        "nested": [{ "block": "{% if true %}x{% endif %}" }, "{# gone #}"],
        "header": "#jinja2:variable_start_string:'<',variable_end_string:'>'\n<6 * 7>",
        "lookalikes": ["no", "1:30", "0x10", "~", "2001-01-01", "", "a: b #c", "東京\u{85}\t\u{7f}"],
        "others": [1e21, 0.5, -1, true, null, {}],
    });
    let host = AnsibleHost::builder().name("web[1:3]:22").groups(["on"]).variables(awkward);
    s.resource("awkward", host);
    s.resource("six", AnsibleHost::builder().name("2001:db8::1"));
    s.resource("on", AnsibleGroup::builder().name("on").variable("shared", "{{ 6 * 7 }}"));
}
