//! Rules, security groups, aliases, IP sets and options.

use iac_sim::pve::RuleList;
use serde_json::{Value, json};

use super::{Pve, members};

const RULES: &str = "/cluster/firewall/rules";
const GROUPS: &str = "/cluster/firewall/groups";
const OF_VM: &str = "/nodes/pve1/qemu/100/firewall";

fn allow(port: u16) -> String {
    format!("type=in&action=ACCEPT&proto=tcp&dport={port}")
}

fn digest(pve: &Pve, list: &str) -> String {
    format!("digest={}", pve.get(list)[0]["digest"].as_str().unwrap())
}

#[test]
fn every_list_inserts_at_the_top_moves_before_a_position_and_remembers_each_step() {
    let pve = Pve::logged().and_vm();
    pve.post(GROUPS, "group=web");
    let lists = [
        (RULES, RuleList::Cluster),
        ("/cluster/firewall/groups/web", RuleList::Group("web".into())),
        ("/nodes/pve2/firewall/rules", RuleList::Node("pve2".into())),
        ("/nodes/pve1/qemu/100/firewall/rules", RuleList::Guest(100)),
        ("/nodes/pve1/lxc/200/firewall/rules", RuleList::Guest(200)),
    ];
    for (path, list) in lists {
        for port in [3, 2, 1] {
            pve.post(path, &format!("{}&pos=9&digest=stale", allow(port)));
        }
        pve.put(&format!("{path}/0"), "moveto=2&dport=99");
        pve.put(&format!("{path}/0"), "moveto=3");
        pve.put(&format!("{path}/2"), "moveto=0");
        pve.delete(&format!("{path}/1"), "");
        let ports = |rules: &Vec<Value>| {
            String::from_iter(rules.iter().map(|rule| rule["dport"].as_str().unwrap()))
        };
        let history = Vec::from_iter(pve.firewall_history(&list).iter().map(ports));
        assert_eq!(history, ["", "3", "23", "123", "213", "132", "213", "23"], "{path}");
        assert_eq!(pve.column(path, "pos"), [0, 1]);
        assert_eq!(pve.column(path, "enable"), [0, 0]);
    }
}

#[test]
fn a_stale_digest_stops_an_edit_after_someone_elses() {
    let pve = Pve::logged();
    pve.post(RULES, &allow(22));
    let (stale, first) = (digest(&pve, RULES), format!("{RULES}/0"));
    pve.pvesh("POST", RULES, &[("type", "out"), ("action", "DROP")]).unwrap();
    for method in ["PUT", "DELETE"] {
        pve.refuses(method, &first, &[&format!("{stale} => 500 detected modified configuration")]);
    }
    pve.delete(&first, &digest(&pve, RULES));
    pve.put(&first, &format!("enable=1&macro=ssh&delete=proto,dport&{stale}"));
    let rule = json!({"type": "in", "action": "ACCEPT", "enable": 1, "macro": "SSH"});
    assert_eq!(pve.firewall_rules(&RuleList::Cluster), [rule]);
    pve.refuses("GET", &format!("{RULES}/1"), &["=> 500 no rule at position 1"]);
}

#[test]
fn rules_that_make_no_sense_are_refused() {
    let pve = Pve::new();
    let cases = [
        "dport=22 => 400 'dport' requires this property",
        "proto=gre&dport=22 => 400 protocol 'gre' does not support ports",
        "proto=tcp&dport=80-90 => 400 invalid port '80-90'",
        "proto=tcp&dport=90:80 => 400 backwards range",
        "proto=tcp&dport=1:2,3:4,5:6,7:8,9:10,11:12,13:14,15:16 => 400 too many entries",
        "proto=tpc => 400 unknown protocol 'tpc'",
        "macro=Gopher => 400 unknown macro",
        "macro=SSH&proto=udp => 400 already define in macro",
        "source=10.0.0.1/24 => 400 Invalid prefix",
        "source=10.0.0.1&dest=fd00::1 => 400 mixed ipv4/ipv6",
        "source=office => 400 no such alias 'office'",
        "source=+admins => 400 no such ipset 'admins'",
        "proto=tcp&icmp-type=echo-request => 400 'icmp-type' requires this property",
        "iface=eth0 => 400 does not match the regex",
    ];
    for case in cases {
        pve.refuses("POST", &format!("{OF_VM}/rules"), &[&format!("type=in&action=DROP&{case}")]);
    }
    pve.refuses("POST", RULES, &["type=in&action=ALLOW => 400 unknown action"]);
    pve.post(GROUPS, "group=web");
    pve.refuses(
        "POST",
        &format!("{GROUPS}/web"),
        &["type=group&action=db => 400 invalid rule type"],
    );
    assert_eq!(pve.firewall_history(&RuleList::Guest(100)).len(), 1);
}

#[test]
fn a_group_is_lower_cased_and_takes_its_attachments_along_when_renamed() {
    let pve = Pve::logged().and_vm();
    pve.post(GROUPS, "group=Web&comment=old");
    pve.post(GROUPS, "group=web&rename=web&comment=new");
    assert_eq!(members(&pve.get(GROUPS)[0], "group comment"), json!(["web", "new"]));
    pve.post(&format!("{GROUPS}/web"), &allow(80));
    pve.post(&format!("{OF_VM}/rules"), "type=group&action=web&enable=1&iface=net0");
    pve.refuses("POST", GROUPS, &["group=web => 400 already exists"]);

    pve.post(GROUPS, "group=front&rename=web");
    assert_eq!(pve.firewall_rules(&RuleList::Guest(100))[0]["action"], "front");
    let front = format!("{GROUPS}/front");
    pve.refuses("DELETE", &front, &["=> 500 Security group 'front' is not empty"]);
    pve.delete(&format!("{front}/0"), "");
    pve.delete(&front, "");
    pve.refuses("GET", &front, &["=> 500 no such security group"]);
}

#[test]
fn deleting_an_alias_in_use_leaves_an_error_on_the_rule() {
    let pve = Pve::logged().and_vm();
    let (office, rules) = ("/cluster/firewall/aliases/office", format!("{OF_VM}/rules"));
    pve.post("/cluster/firewall/aliases", "name=Office&cidr=192.0.2.9/32&comment=HQ");
    assert_eq!(
        members(&pve.get(office), "name cidr comment"),
        json!(["Office", "192.0.2.9", "HQ"])
    );
    pve.put(office, "cidr=fd00::/64");
    assert_eq!(members(&pve.get(office), "ipversion comment"), json!([6, null]));
    pve.post(&rules, "type=in&action=ACCEPT&source=dc/office");
    assert_eq!(pve.column(&format!("{OF_VM}/refs"), "ref"), ["office"]);

    pve.delete(office, "");
    assert_eq!(pve.get(&rules)[0]["errors"], json!({"source": "no such alias 'dc/office'"}));
    pve.refuses("GET", office, &["=> 400 no such alias"]);
}

#[test]
fn an_ip_set_normalises_and_sorts_its_entries() {
    let pve = Pve::logged();
    let set = "/cluster/firewall/ipset/admins";
    pve.post("/cluster/firewall/ipset", "name=Admins");
    pve.post(set, "cidr=10.2.0.7/24&comment=VPN");
    pve.post(set, "cidr=10.1.0.1/32");
    assert_eq!(pve.column(set, "cidr"), ["10.1.0.1", "10.2.0.0/24"]);
    pve.refuses(
        "POST",
        set,
        &["cidr=10.1.0.1 => 400 already exists", "cidr=0.0.0.0/0 => 400 zero"],
    );

    let entry = format!("{set}/10.2.0.0%2F24");
    pve.put(&entry, &format!("nomatch=1&{}", digest(&pve, set)));
    assert_eq!(members(&pve.get(&entry), "nomatch comment"), json!([1, null]));
    pve.delete(&entry, "");
    pve.refuses("DELETE", set, &["=> 500 IPSet 'admins' is not empty"]);
    pve.delete(set, "force=1");
    assert_eq!(pve.get("/cluster/firewall/ipset"), json!([]));
}

#[test]
fn options_hold_only_what_was_set() {
    let pve = Pve::logged().and_vm();
    for owner in ["/cluster/firewall", "/nodes/pve1/firewall", OF_VM] {
        let path = format!("{owner}/options");
        let empty = pve.get(&path);
        assert_eq!(Vec::from_iter(empty.as_object().unwrap().keys()), ["digest"]);
        pve.put(&path, "enable=1");
        assert_eq!(pve.get(&path)["enable"], 1);
        let stale =
            format!("enable=0&digest={} => 500 modified", empty["digest"].as_str().unwrap());
        pve.refuses("PUT", &path, &[&stale, "delete=colour => 400 no such option"]);
        pve.put(&path, "delete=enable");
        assert_eq!(pve.get(&path), empty);
    }
}

#[test]
fn a_guests_firewall_is_cloned_and_destroyed_with_it() {
    let pve = Pve::logged().and_vm();
    pve.post(&format!("{OF_VM}/rules"), &allow(22));
    assert_eq!(pve.run_on_vm("POST", "clone", "newid=101"), "OK");
    assert_eq!(pve.run("DELETE", "/nodes/pve1/qemu/100", ""), "OK");
    assert_eq!(pve.get(&format!("{OF_VM}/rules")), json!([]));
    assert_eq!(pve.column("/nodes/pve1/qemu/101/firewall/rules", "dport"), ["22"]);
}
