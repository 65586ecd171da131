//! Rule lists as they change, and firewalls whose guests move or are rebuilt.

use iac_sim::pve::RuleList;
use iac_sim::{Fault, When};
use pve_client::*;
use serde_json::{Value as Json, json};

use super::pvesh;
use crate::resources::lab::*;

/// Each enabled rule's port, or its group.
fn in_force(rules: &[Json]) -> Vec<String> {
    let enabled = rules.iter().filter(|rule| rule["enable"] == 1);
    enabled.map(|it| it.get("dport").unwrap_or(&it["action"]).as_str().unwrap().into()).collect()
}

/// The cluster's rules, each a port or one of the groups `web` and `db`.
fn listing(items: &'static [&str]) -> Stack {
    stack(move |s| {
        let [web, db] = ["web", "db"].map(|it| s.resource(it, SecurityGroup::builder().name(it)));
        let rules = items.iter().map(|item| match *item {
            "web" => FirewallRule::group(web.name()),
            "db" => FirewallRule::group(db.name()),
            port => FirewallRule::accept().tcp(port),
        });
        s.resource("cluster", FirewallRules::builder().rules(FirewallRule::list(rules)));
    })
}

#[test]
fn inserting_a_rule_leaves_the_groups_below_it_alone() {
    let lab = Lab::new();
    lab.apply(&listing(&["22", "web", "db"]));
    let earlier = lab.sim.firewall_history(&RuleList::Cluster).len();

    let (plan, requests) = lab.requests(|| lab.apply(&listing(&["22", "8006", "web", "db"])));
    let changed: Vec<_> = plan.lines().map(str::trim).filter(|it| it.contains("\",")).collect();
    assert_eq!(
        changed,
        [
            r#""IN ACCEPT -p tcp -dport 22","#,
            r#"+ "IN ACCEPT -p tcp -dport 8006","#,
            r#""GROUP web","#,
            r#""GROUP db","#
        ],
        "{plan}"
    );
    assert_eq!(requests.iter().filter(|it| it.is_write()).count(), 3);
    let history = lab.sim.firewall_history(&RuleList::Cluster);
    let mut states: Vec<_> = history[earlier..].iter().map(|it| in_force(it).join(" ")).collect();
    states.dedup();
    assert_eq!(states, ["22 web db", "22 8006 web db"]);
}

#[test]
fn reordering_never_leaves_a_kept_rule_out_even_when_replies_are_lost() {
    let lab = Lab::new();
    lab.apply(&listing(&["1", "2", "web", "3", "db"]));
    let earlier = lab.sim.firewall_history(&RuleList::Cluster).len();
    lab.sim.inject(When::request("PUT", "/cluster/firewall/rules/*").times(2), Fault::lose_reply());
    lab.sim.inject(When::request("DELETE", "/cluster/firewall/rules/*"), Fault::lose_reply());

    lab.apply(&listing(&["db", "3", "4", "web", "1"]));
    for rules in &lab.sim.firewall_history(&RuleList::Cluster)[earlier..] {
        let now = in_force(rules);
        assert!(
            ["1", "3", "web", "db"].iter().all(|kept| now.contains(&kept.to_string())),
            "{now:?}"
        );
    }
    assert_eq!(in_force(&lab.sim.firewall_rules(&RuleList::Cluster)), ["db", "3", "4", "web", "1"]);
}

#[test]
fn a_rule_added_during_the_apply_shifts_nothing_and_is_kept() {
    let lab = Lab::new();
    lab.apply(&listing(&["1", "2", "3"]));
    lab.sim.before_request(When::request("DELETE", "/cluster/firewall/rules/*"), |cluster| {
        let rule = "type=in action=DROP proto=tcp dport=9 enable=1";
        pvesh(cluster, "POST /cluster/firewall/rules", rule);
    });
    let error = lab.try_apply(&listing(&["1", "3"])).unwrap_err();
    assert_says(error, &["someone has added the rule \"IN DROP -p tcp -dport 9\""]);
    assert_eq!(in_force(&lab.sim.firewall_rules(&RuleList::Cluster)), ["9", "1", "2", "3"]);

    assert_says(lab.apply(&listing(&["1", "3"])), &["- \"IN DROP -p tcp -dport 9\""]);
}

#[test]
fn an_interrupted_insertion_is_finished_without_a_twin() {
    let lab = Lab::new();
    lab.apply(&listing(&["1"]));
    lab.sim.inject(When::request("POST", "/cluster/firewall/rules"), Fault::lose_reply());
    lab.try_apply(&listing(&["1", "2"])).unwrap_err();
    assert_eq!(in_force(&lab.sim.firewall_rules(&RuleList::Cluster)), ["1"]);

    let (_, requests) = lab.requests(|| lab.apply(&listing(&["1", "2"])));
    assert!(!requests.iter().any(|it| it.method == "POST"));
}

#[test]
fn rules_that_are_there_are_discarded_only_on_request() {
    let lab = Lab::new();
    pvesh(&lab.sim, "POST /nodes/pve1/firewall/rules", "type=in action=DROP enable=1");
    let rules = FirewallRules::builder().node("pve1").rules(["IN ACCEPT"]);
    assert_says(
        lab.refusal(&only(rules.clone())),
        &["has firewall rules already", "\"node/pve1\""],
    );

    assert_says(lab.apply(&only(rules.overwrite_unmanaged(true))), &["the place of the 1"]);
    assert_eq!(in_force(&lab.sim.firewall_rules(&RuleList::Node("pve1".into()))), ["ACCEPT"]);
}

#[test]
fn a_name_taken_after_the_plan_is_not_adopted() {
    let lab = Lab::new();
    lab.sim.before_request(When::request("POST", "/cluster/firewall/groups"), |cluster| {
        pvesh(cluster, "POST /cluster/firewall/groups", "group=web");
    });
    let error = lab.try_apply(&only(SecurityGroup::builder().name("web"))).unwrap_err();
    assert_says(error, &["already exists"]);
    assert!(lab.state().addresses().is_empty());
}

#[test]
fn a_renamed_group_is_in_place_before_the_old_one_goes() {
    let named = |name: &'static str| {
        stack(move |s| {
            let group = SecurityGroup::builder().name(name).rules(["IN ACCEPT"]);
            let rule = FirewallRule::group(s.create_before_destroy().resource("web", group).name());
            s.resource("cluster", FirewallRules::builder().rules([rule]));
        })
    };
    let lab = Lab::new();
    lab.apply(&named("old"));
    let (_, requests) = lab.requests(|| lab.apply(&named("new")));
    let writes = requests.iter().filter(|it| it.is_write());
    let mut lists: Vec<_> = writes.filter_map(|it| it.path.split('/').nth(3)).collect();
    lists.dedup();
    assert_eq!(lists, ["groups", "rules", "groups"]);
}

fn guarded(vm: VmBuilder) -> Stack {
    stack(move |s| {
        let vm_id = s.resource("web", vm.clone()).vm_id();
        let office =
            s.resource("office", FirewallAlias::builder().name("office").cidr("10.0.0.0/8"));
        let set =
            FirewallIpSet::builder().vm_id(&vm_id).name("peers").entries([office.reference()]);
        let rule = FirewallRule::accept().tcp(22).source(s.resource("peers", set).reference());
        s.resource("web", FirewallRules::builder().vm_id(&vm_id).rules([rule]));
        s.resource("web", FirewallOptions::builder().vm_id(&vm_id).enabled(true));
    })
}

#[test]
fn a_guests_firewall_follows_it_to_another_node_and_another_id() {
    let lab = Lab::new();
    assert_says(lab.apply(&guarded(bare())), &["-source +guest/peers", "dc/office"]);
    assert_says(lab.apply(&guarded(bare().node("pve2"))), &["0 to add, 1 to change, 0 to destroy"]);

    assert_says(lab.apply(&guarded(bare().node("pve2").vm_id(200))), &["4 to add"]);
    assert_eq!(in_force(&lab.sim.firewall_rules(&RuleList::Guest(200))), ["22"]);
    lab.destroy_all();
}

#[test]
fn a_container_has_a_firewall_too() {
    let lab = Lab::new();
    lab.apply(&stack(|s| {
        let url = "https://images.example/debian-13.tar.zst";
        let template = s.resource("debian", image().url(url)).volume_id();
        let container = Container::builder().node("pve1").name("dns").os_template(template);
        let vm_id = s.resource("dns", container.datastore("local-lvm")).vm_id();
        s.resource("dns", FirewallRules::builder().vm_id(&vm_id).rules(["IN DNS(ACCEPT)"]));
        s.resource("dns", FirewallOptions::builder().vm_id(&vm_id).enabled(true));
    }));
    assert_eq!(pvesh(&lab.sim, "GET /nodes/pve1/lxc/100/firewall/rules", "")[0]["macro"], "DNS");
    assert!(lab.sim.exchanges().iter().all(|it| !it.path.contains("/qemu/")));
}

#[test]
fn a_guest_that_is_hidden_is_not_taken_for_gone() {
    let mut lab = Lab::new();
    lab.apply(&only(bare().vm_id(100)));
    lab.store = Default::default();
    let rules = only(FirewallRules::builder().vm_id(100).rules(["IN ACCEPT"]));
    lab.apply(&rules);
    lab.sim.deny("/vms/100", "VM.Audit").unwrap();
    assert_says(lab.refusal(&rules), &["lack VM.Audit"]);
}

#[test]
fn destroying_options_resets_only_those_that_the_stack_set() {
    let lab = Lab::new();
    pvesh(&lab.sim, "PUT /cluster/firewall/options", "enable=1 policy_in=ACCEPT");
    let plan = lab.apply(&only(ClusterFirewall::builder().input_policy("REJECT")));
    assert_says(plan, &["it is \"ACCEPT\" now"]);
    lab.destroy_all();

    let mut options = pvesh(&lab.sim, "GET /cluster/firewall/options", "");
    options.as_object_mut().unwrap().remove("digest");
    assert_eq!(options, json!({"enable": 1}));
}

#[test]
fn a_comment_that_would_be_refused_now_can_still_be_imported() {
    let lab = Lab::new();
    pvesh(&lab.sim, "POST /cluster/firewall/ipset", "name=old");
    pvesh(&lab.sim, "POST /cluster/firewall/ipset/old", "cidr=::1 comment=-");
    pvesh(&lab.sim, "POST /cluster/firewall/ipset/old", "cidr=::2 comment=città");
    let set = FirewallIpSet::builder().name("old").entries(["::1 # -", "::2 # citt\u{fffd}"]);
    let plan = lab.apply(&stack(move |s| s.import(&s.resource("old", set.clone()), "cluster/old")));
    assert_says(plan, &["0 to change"]);
}

#[test]
fn deleting_what_a_remaining_rule_names_is_warned_of() {
    let names = |s: &iac_core::Scope| {
        s.resource("office", FirewallAlias::builder().name("office").cidr("10.0.0.0/8"));
        let set = s.resource("banned", FirewallIpSet::builder().name("banned"));
        s.resource("web", SecurityGroup::builder().name("web"));
        set
    };
    let own = || FirewallRules::builder().rules(["IN DROP -source +dc/banned"]);
    let lab = Lab::new();
    lab.apply(&stack(move |s| drop(s.depends_on(&names(s)).resource("web", own()))));
    let plan = lab.plan(&stack(|_| {})).to_string();
    assert!(!plan.contains("skip"), "{plan}");

    lab.sim.create_vm("pve2", 100, &[("name", "theirs")]).unwrap();
    pvesh(&lab.sim, "POST /nodes/pve2/qemu/100/firewall/rules", "type=group action=web enable=1");
    pvesh(&lab.sim, "POST /cluster/firewall/groups", "group=db");
    pvesh(
        &lab.sim,
        "POST /cluster/firewall/groups/db",
        "type=in action=ACCEPT source=Office enable=1",
    );
    let parts = [
        "the cluster has the rule \"IN DROP -source +dc/banned\"",
        "the guest 100 has the rule \"GROUP web\"",
        "the security group \"db\" has the rule \"IN ACCEPT -source Office\"",
    ];
    assert_says(lab.plan(&only(own())), &parts);
}

#[test]
fn a_plan_says_what_could_shut_the_operator_out() {
    let lab = Lab::new();
    let set = |name: &str| only(FirewallIpSet::builder().name(name));
    lab.apply(&set("old"));
    assert_says(lab.plan(&set("new")), &["rules that name \"old\" lapse"]);

    let (enabled, words) = (|| ClusterFirewall::builder().enabled(true), "admits port 8006");
    assert_says(lab.plan(&only(enabled())), &[words]);
    for (ports, is_warned_of) in [("22,443", true), ("22,8000:8100", false)] {
        let plan = lab.plan(&stack(move |s| {
            let rules = FirewallRules::builder().rules([FirewallRule::accept().tcp(ports)]);
            s.depends_on(&s.resource("web", rules)).resource("web", enabled());
        }));
        assert_eq!(plan.to_string().contains(words), is_warned_of, "{plan}");
    }
    assert!(!lab.apply(&only(enabled().input_policy("ACCEPT"))).contains(words));
    assert_says(lab.plan(&only(enabled())), &[words]);
}
