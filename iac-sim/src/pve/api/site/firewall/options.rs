//! The firewall's options, and the lists of what rules can refer to.

use serde_json::{Value, json};

use super::{LOG_LEVEL, change_file, digest_of, file_of, owner_in};
use crate::pve::api::route::{Call, NODE, Reply, Route, VM, data, list, route, without_nulls};
use crate::pve::api::site::editing::{DELETE, DIGEST, check_digest, refuse};
use crate::pve::model::State;
use crate::pve::model::record::Record;
use crate::pve::model::site::firewall::names::macros;
use crate::pve::model::site::firewall::{File, RuleList};
use crate::pve::wire::error::Result;
use crate::pve::wire::schema::Kind::{self, Int, OneOf, Properties};
use crate::pve::wire::schema::{Field, Fields, at_least, find, flag, optional, pattern, required};

const POLICY: Kind = OneOf("ACCEPT REJECT DROP");
const HELPER: Kind =
    pattern!("amanda|ftp|irc|netbios-ns|pptp|sane|sip|snmp|tftp", "unknown helper {}");
const RATE_LIMIT: &[Field] = &[
    required("enable", Kind::Bool).default_key(),
    optional("burst", at_least(0)),
    optional("rate", pattern!(r"[1-9]\d*/(second|minute|hour|day)")),
];
const OF_CLUSTER: &[Field] = &[
    optional("enable", at_least(0)),
    flag("ebtables"),
    optional("log_ratelimit", Properties(&[RATE_LIMIT])),
    optional("policy_in", POLICY),
    optional("policy_out", POLICY),
    optional("policy_forward", OneOf("ACCEPT DROP")),
];
const OF_NODE: &[Field] = &[
    flag("enable"),
    flag("log_nf_conntrack"),
    flag("ndp"),
    flag("nf_conntrack_allow_invalid"),
    flag("nftables"),
    flag("nosmurfs"),
    flag("protection_synflood"),
    flag("tcpflags"),
    optional("log_level_forward", LOG_LEVEL),
    optional("log_level_in", LOG_LEVEL),
    optional("log_level_out", LOG_LEVEL),
    optional("smurf_log_level", LOG_LEVEL),
    optional("tcp_flags_log_level", LOG_LEVEL),
    optional("nf_conntrack_helpers", Kind::List(&HELPER)),
    optional("nf_conntrack_max", at_least(32_768)),
    optional("nf_conntrack_tcp_timeout_established", at_least(7875)),
    optional("nf_conntrack_tcp_timeout_syn_recv", Int(30, 60)),
    optional("protection_synflood_burst", at_least(i64::MIN)),
    optional("protection_synflood_rate", at_least(i64::MIN)),
];
const OF_GUEST: &[Field] = &[
    flag("enable"),
    flag("dhcp"),
    flag("ipfilter"),
    flag("macfilter"),
    flag("ndp"),
    flag("radv"),
    optional("log_level_in", LOG_LEVEL),
    optional("log_level_out", LOG_LEVEL),
    optional("policy_in", POLICY),
    optional("policy_out", POLICY),
];
const EDITS: &[Field] = &[DELETE, DIGEST];
const REF_TYPE: &[Field] = &[optional("type", OneOf("alias ipset"))];
const VM_OPTIONS: &str = "/nodes/{node}/qemu/{vmid}/firewall/options";
const CONTAINER_OPTIONS: &str = "/nodes/{node}/lxc/{vmid}/firewall/options";

pub const ROUTES: &[Route] = &[
    route("GET", "/cluster/firewall/options", &[], read).needs("/", &["Sys.Audit"]),
    route("PUT", "/cluster/firewall/options", &[OF_CLUSTER, EDITS], update)
        .needs("/", &["Sys.Modify"]),
    route("GET", "/nodes/{node}/firewall/options", &[NODE], read)
        .needs("/nodes/{node}", &["Sys.Audit"]),
    route("PUT", "/nodes/{node}/firewall/options", &[NODE, OF_NODE, EDITS], update)
        .needs("/nodes/{node}", &["Sys.Modify"]),
    route("GET", VM_OPTIONS, &[VM], read).needs_on_vm(&["VM.Audit"]),
    route("PUT", VM_OPTIONS, &[VM, OF_GUEST, EDITS], update).needs_on_vm(&["VM.Config.Network"]),
    route("GET", CONTAINER_OPTIONS, &[VM], read).needs_on_vm(&["VM.Audit"]),
    route("PUT", CONTAINER_OPTIONS, &[VM, OF_GUEST, EDITS], update)
        .needs_on_vm(&["VM.Config.Network"]),
    route("GET", "/cluster/firewall/refs", &[REF_TYPE], refs).needs("/", &["Sys.Audit"]),
    route("GET", "/nodes/{node}/qemu/{vmid}/firewall/refs", &[VM, REF_TYPE], refs)
        .needs_on_vm(&["VM.Audit"]),
    route("GET", "/nodes/{node}/lxc/{vmid}/firewall/refs", &[VM, REF_TYPE], refs)
        .needs_on_vm(&["VM.Audit"]),
    route("GET", "/cluster/firewall/macros", &[], |_, _| {
        list(macros().map(|it| json!({"macro": it.name, "descr": it.name})))
    }),
];

fn fields(call: &Call) -> Fields {
    match owner_in(call) {
        RuleList::Guest(_) => &[OF_GUEST],
        RuleList::Node(_) => &[OF_NODE],
        _ => &[OF_CLUSTER],
    }
}

fn digest(file: &File) -> String {
    digest_of(&[file.options.to_json(&[])])
}

fn read(call: &Call, state: &mut State) -> Result<Reply> {
    let file = file_of(call, state);
    let mut options = file.options.to_json(fields(call));
    options["digest"] = digest(&file).into();
    data(options)
}

fn update(call: &Call, state: &mut State) -> Result<Reply> {
    change_file(call, state, |file, _| {
        check_digest(&call.params, &digest(file))?;
        for name in call.params.list("delete") {
            if find(fields(call), name).is_none() {
                return refuse("delete", format!("no such option '{name}'"));
            }
            file.options.remove(name);
        }
        file.options.update(&Record::pick(&call.params, fields(call)));
        file.options.tidy();
        Ok(())
    })
}

fn reference(kind: &str, scope: &str, name: &str, comment: &str) -> Value {
    without_nulls(json!({
        "type": kind,
        "scope": scope,
        "name": name,
        "ref": if kind == "ipset" { format!("+{name}") } else { name.into() },
        "comment": Some(comment).filter(|comment| !comment.is_empty()),
    }))
}

fn refs(call: &Call, state: &mut State) -> Result<Reply> {
    let guest = call.params.number("vmid").map(|vmid| ("guest", RuleList::Guest(vmid)));
    let of_sdn = state.site.sdn.ipsets().map(|name| reference("ipset", "sdn", &name, ""));
    let mut refs: Vec<_> = of_sdn.collect();
    for (scope, owner) in [("dc", RuleList::Cluster)].into_iter().chain(guest) {
        let File { ipsets, aliases, .. } = state.site.firewall.load(&owner);
        refs.extend(ipsets.iter().map(|(name, it)| reference("ipset", scope, name, &it.comment)));
        refs.extend(
            aliases.iter().map(|(name, it)| reference("alias", scope, name, it.text("comment"))),
        );
    }
    refs.retain(|entry| call.params.get("type").is_none_or(|kind| entry["type"] == kind));
    list(refs)
}
