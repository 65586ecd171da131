//! Whether a rule makes sense where it is. Writing one stops at its first fault, and reading one
//! lists its faults under `errors`.

use super::syntax::{check_addresses, check_ports, ip_version, is_alias, network};
use crate::pve::model::State;
use crate::pve::model::record::{Record, is_among};
use crate::pve::model::site::firewall::names::{
    ICMP_TYPES, ICMPV6_TYPES, PROTOCOLS_WITH_PORTS, macros,
};
use crate::pve::model::site::firewall::{File, RuleList};
use crate::pve::wire::schema::is_match;

/// The aliases and IP sets that can be named from one file.
pub struct Scope<'a> {
    own: &'a File,
    state: &'a State,
}

impl<'a> Scope<'a> {
    pub(super) fn new(own: &'a File, state: &'a State) -> Self {
        Self { own, state }
    }

    fn cluster(&self) -> Option<&'a File> {
        self.state.site.firewall.files.get(&RuleList::Cluster)
    }

    /// By a name with or without `dc/` or `guest/`.
    pub fn alias(&self, reference: &str) -> Option<&'a Record> {
        let (prefix, name) = reference.split_once('/').unwrap_or(("", reference));
        let files = [Some(self.own).filter(|_| prefix != "dc"), self.cluster()];
        let mut files = files.into_iter().take(if prefix == "guest" { 1 } else { 2 }).flatten();
        files.find_map(|file| file.aliases.get(&name.to_lowercase()))
    }

    fn has_ipset(&self, name: &str) -> bool {
        [self.own].into_iter().chain(self.cluster()).any(|file| file.ipsets.contains_key(name))
            || self.state.site.sdn.ipsets().any(|ipset| ipset == name)
    }
}

#[derive(Default)]
pub struct Verdict {
    /// Parameters and complaints, in the order found.
    pub faults: Vec<(&'static str, String)>,
    pub ip_version: Option<u8>,
    /// An alias has the other IP version, which is not a parameter's fault but a 500.
    pub mixes_versions: bool,
}

pub const MIXED: &str = "detected mixed ipv4/ipv6 addresses in rule";

pub fn verify(rule: &Record, list: &RuleList, scope: &Scope) -> Verdict {
    let mut verdict = Verdict::default();
    verdict.check_kind(rule, list);
    let known_macro = macros().find(|it| it.name.eq_ignore_ascii_case(rule.text("macro")));
    if let (Some(name), None) = (rule.truthy("macro"), &known_macro) {
        verdict.fault("macro", format!("unknown macro '{name}'"));
    }
    verdict.check_protocol(rule);
    for key in ["source", "dest"] {
        if let Some(addresses) = rule.truthy(key) {
            verdict.check_end(key, addresses, scope);
        }
    }
    if let Some(known) = known_macro.filter(|_| verdict.faults.is_empty()) {
        for (key, fixed) in [("proto", known.protocols), ("dport", known.ports)] {
            let differs = |value: &&str| rule.truthy(key).is_some_and(|given| given != *value);
            if let Some(value) = fixed.split_terminator('+').find(differs) {
                let why = format!("parameter '{key}' already define in macro (value = '{value}')");
                verdict.fault(key, why);
            }
        }
    }
    verdict
}

impl Verdict {
    fn fault(&mut self, parameter: &'static str, why: impl Into<String>) {
        self.faults.push((parameter, why.into()));
    }

    /// Whether the version agrees with the rest of the rule.
    fn settle(&mut self, version: Option<u8>) -> bool {
        version.is_none_or(|version| *self.ip_version.get_or_insert(version) == version)
    }

    fn check_kind(&mut self, rule: &Record, list: &RuleList) {
        let (kind, action) = (rule.text("type"), rule.text("action"));
        match (list, kind) {
            (RuleList::Guest(_), "forward") => {
                self.fault("type", "invalid rule type 'forward' for rule_env 'vm'");
            }
            (RuleList::Group(_), "group") => {
                self.fault("type", "invalid rule type 'group' for rule_env 'group'");
            }
            (_, "forward") if action == "REJECT" => {
                self.fault("action", "cannot define REJECT rules on forward chain");
            }
            (_, "group") => {}
            _ if is_among("ACCEPT DROP REJECT", action) => {}
            _ => self.fault("action", format!("unknown action '{action}'")),
        }
        match (list, rule.truthy("iface")) {
            (RuleList::Group(_), Some(_)) => {
                self.fault("type", "parameter -i not allowed for this rule type");
            }
            (RuleList::Guest(_), Some(iface)) if !is_match!(r"net\d+", iface) => {
                self.fault("iface", r"value does not match the regex pattern 'net\d+'");
            }
            _ => {}
        }
    }

    fn check_protocol(&mut self, rule: &Record) {
        let proto = rule.text("proto");
        let (version, icmp_types) = match proto {
            "icmp" => (Some(4), Some(ICMP_TYPES)),
            "icmpv6" | "ipv6-icmp" => (Some(6), Some(ICMPV6_TYPES)),
            _ => (None, None),
        };
        self.settle(version);
        for (key, icmp_allowed) in [("dport", icmp_types.is_some()), ("sport", false)] {
            let Some(ports) = rule.truthy(key) else { continue };
            if let Err(why) = check_ports(ports, icmp_allowed) {
                self.fault(key, why);
            }
            if !rule.has("proto") {
                self.fault("proto", format!("missing property - '{key}' requires this property"));
            }
            if !is_among(PROTOCOLS_WITH_PORTS, proto) && !icmp_allowed {
                self.fault(key, format!("protocol '{proto}' does not support ports"));
            }
        }
        let Some(icmp_type) = rule.truthy("icmp-type") else { return };
        match icmp_types {
            None => self.fault("proto", "missing property - 'icmp-type' requires this property"),
            Some(_) if rule.has("dport") => {
                self.fault("icmp-type", "'icmp-type' cannot be specified together with 'dport'");
            }
            Some(known) if is_among(known, icmp_type) => {}
            Some(_) => {
                let why = format!("invalid icmp-type '{icmp_type}' for proto '{proto}'");
                self.fault("icmp-type", why);
            }
        }
    }

    /// Whatever the prefix of a name says, it is enough for the name to exist anywhere in scope.
    fn check_end(&mut self, key: &'static str, addresses: &str, scope: &Scope) {
        match check_addresses(addresses) {
            Ok(version) if self.settle(version) => {}
            Ok(_) => self.fault(key, MIXED),
            Err(why) => self.fault(key, why),
        }
        let name = addresses.rsplit(['/', '+']).next().unwrap_or_default();
        if is_match!(r"\+(guest/|dc/|sdn/)?[A-Za-z][\w-]+", addresses) {
            if !scope.has_ipset(name) {
                self.fault(key, format!("no such ipset '{name}'"));
            }
        } else if addresses.starts_with('+') {
            self.fault(key, format!("invalid ipset name '{addresses}'"));
        } else if is_alias(addresses) {
            if scope.alias(name).is_none() {
                self.fault(key, format!("no such alias '{addresses}'"));
            }
            let target = scope.alias(addresses).and_then(|alias| network(alias.text("cidr")));
            self.mixes_versions |= !self.settle(target.map(|target| ip_version(target.addr())));
        }
    }
}
