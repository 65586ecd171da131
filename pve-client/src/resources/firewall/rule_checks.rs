//! What Proxmox would refuse in a rule, or silently leave out of it.
//!
//! A rule that is in the list already is not checked, so whatever exists can be kept.

use iac_core::backend::{FromText, Review};
use iac_core::text::choices;
use iac_core::{Error, Field, Planned, Result};

use super::address::{Mention, networks};
use super::words::{self, LONGEST_GROUP_NAME};
use super::{FirewallAddress, FirewallLogLevel, FirewallRule};
use crate::Connection;
use crate::api::firewall::FirewallHandle;
use crate::connection::FirewallName;

const WITH_PORTS: [&str; 10] =
    ["tcp", "udp", "udplite", "dccp", "sctp", "6", "17", "136", "33", "132"];
const ICMP: [&str; 3] = ["icmp", "icmpv6", "ipv6-icmp"];
const MOST_PORT_NUMBERS: usize = 15;
const LONGEST_ADDRESS: usize = 512;

/// The sort of list that a rule is in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Setting {
    Group,
    Host,
    Guest,
}

pub(super) fn review<R>(
    rules: &Planned<Vec<FirewallRule>>,
    present: &[FirewallRule],
    setting: Setting,
    field: Field<R, Vec<FirewallRule>>,
    review: &mut Review<'_, R>,
) {
    for rule in rules.known().into_iter().flatten().filter(|rule| !present.contains(rule)) {
        if let Err(error) = validate(rule, setting) {
            review.error(field.clone(), about(rule, error));
        }
    }
}

fn about(rule: &FirewallRule, error: Error) -> Error {
    error.with_detail(format!("The rule is {:?}.", rule.to_string()))
}

fn one_of(what: &str, given: &str, allowed: &[&str]) -> Result<()> {
    if allowed.contains(&given) {
        return Ok(());
    }
    Err(Error::new(format!("{given:?} is not {what}"))
        .with_detail(choices(given, allowed.iter().copied())))
}

fn validate(rule: &FirewallRule, setting: Setting) -> Result<()> {
    words::comment(rule.comment.as_deref().unwrap_or_default())?;
    if let Some(name) = rule.interface.as_deref().filter(|_| setting == Setting::Guest)
        && name.strip_prefix("net").is_none_or(|number| number.parse::<u8>().is_err())
    {
        return Err(format!("a guest's interfaces are net0, net1 and so on, not {name:?}").into());
    }
    if rule.interface.is_some() && setting == Setting::Group {
        return Err(Error::new("a rule in a security group has no interface")
            .with_detail("Put the interface on the rule that names the group."));
    }
    match (rule.kind.as_str(), setting) {
        ("group", Setting::Group) => return Err("a security group cannot hold another".into()),
        ("group", _) => return validate_reference(rule),
        ("forward", Setting::Guest) => return Err("a guest has no rules for forwarding".into()),
        ("forward", _) => {
            one_of("an action for forwarded packets", &rule.action, &["ACCEPT", "DROP"])?
        }
        (kind, _) => {
            one_of("a direction", kind, &["in", "out", "forward", "group"])?;
            one_of("an action", &rule.action, &["ACCEPT", "DROP", "REJECT"])?;
        }
    }
    if let Some(level) = &rule.log {
        let levels: Vec<_> = FirewallLogLevel::ALL.iter().map(|level| level.as_str()).collect();
        one_of("a log level", level, &levels)?;
    }
    validate_protocol(rule)?;
    validate_addresses(rule)
}

fn validate_reference(rule: &FirewallRule) -> Result<()> {
    let FirewallRule { kind, action, enabled, interface, comment, .. } = rule.clone();
    if *rule != (FirewallRule { kind, action, enabled, interface, comment, ..Default::default() }) {
        return Err(
            "a rule that names a security group takes only an interface and a comment".into()
        );
    }
    words::require_name(&rule.action, LONGEST_GROUP_NAME)
}

fn validate_protocol(rule: &FirewallRule) -> Result<()> {
    let protocol = rule.protocol.as_deref().unwrap_or_default();
    if matches!(protocol, "0" | "-") {
        return Err(format!("Proxmox reads the protocol {protocol:?} as any").into());
    }
    let is_icmp = ICMP.contains(&protocol);
    if rule.icmp_type.is_some() && !is_icmp {
        return Err("an ICMP type needs the protocol icmp or ipv6-icmp".into());
    }
    for ports in [&rule.destination_port, &rule.source_port].into_iter().flatten() {
        if !WITH_PORTS.contains(&protocol) {
            return Err("a port needs a protocol that has ports, such as tcp or udp".into());
        }
        validate_ports(ports)?;
    }
    Ok(())
}

fn validate_ports(ports: &str) -> Result<()> {
    let number = |text: &str| text.parse::<u16>().ok().filter(|_| !text.starts_with('+'));
    let mut numbers = 0;
    for item in ports.split(',') {
        numbers += match item.split_once(':').map(|(first, last)| (number(first), number(last))) {
            Some((Some(first), Some(last))) if first <= last => 2,
            None if number(item).is_some_and(|port| port > 0) => 1,
            None if item.starts_with(|c: char| c.is_ascii_alphabetic()) => 0,
            _ => {
                return Err(Error::new(format!("{item:?} is not a port or a range of ports"))
                    .with_detail("Write them like \"22\", \"80,443\" or \"8000:8099\"."));
            }
        };
    }
    if numbers > MOST_PORT_NUMBERS {
        return Err(Error::new(format!("a rule takes at most {MOST_PORT_NUMBERS} port numbers"))
            .with_detail("A range counts as two. Split the rule."));
    }
    Ok(())
}

fn validate_addresses(rule: &FirewallRule) -> Result<()> {
    let icmp = rule.protocol.as_deref().filter(|protocol| ICMP.contains(protocol));
    let mut is_v4 = icmp.map(|protocol| protocol == "icmp");
    for text in [&rule.source, &rule.destination].into_iter().flatten() {
        FirewallAddress::from_text(text)?;
        if text.len() > LONGEST_ADDRESS {
            return Err("there are too many addresses for one rule; put them in an IP set".into());
        }
        for network in networks(text).unwrap_or_default() {
            if network != network.trunc() {
                let advice = format!("Write \"{}\" or \"{}\".", network.trunc(), network.addr());
                return Err(Error::new(format!("{network} is no network")).with_detail(advice));
            }
            if *is_v4.get_or_insert(network.addr().is_ipv4()) != network.addr().is_ipv4() {
                return Err("a rule cannot mix IPv4 and IPv6".into());
            }
        }
    }
    Ok(())
}

/// Where the names in a list's rules or an IP set's entries are looked up.
pub(super) struct Names<'a> {
    pub api: &'a Connection,
    pub in_guest: bool,
    /// The guest's firewall, unless the guest has yet to be made.
    pub guest: Option<&'a FirewallHandle>,
}

impl Names<'_> {
    /// Looks up what the new rules name, and spells their macros as they will read back.
    pub(super) async fn check<R>(
        &self,
        rules: &Planned<Vec<FirewallRule>>,
        present: &[FirewallRule],
        field: Field<R, Vec<FirewallRule>>,
        review: &mut Review<'_, R>,
    ) {
        let Some(mut rules) = rules.known().cloned() else { return };
        for rule in rules.iter_mut().filter(|rule| !present.contains(rule)) {
            if let Err(error) = self.resolve(rule).await {
                review.error(field.clone(), about(rule, error));
            }
        }
        if !review.ignores(field.clone()) {
            review.set(field, rules);
        }
    }

    async fn resolve(&self, rule: &mut FirewallRule) -> Result<()> {
        if let Some(name) = &mut rule.macro_name {
            let macros = self.api.firewall_names(FirewallName::Macro).await?;
            let found = macros.iter().find(|known| known.eq_ignore_ascii_case(name));
            *name = found.ok_or_else(|| unknown("macro", name, &macros))?.clone();
        }
        if rule.kind == "group" {
            let groups = self.api.firewall_names(FirewallName::Group).await?;
            if !groups.contains(&rule.action) {
                return Err(unknown("security group", &rule.action, &groups));
            }
        }
        for text in [&rule.source, &rule.destination].into_iter().flatten() {
            self.require(text).await?;
        }
        Ok(())
    }

    /// Whether the alias or IP set that `text` may name exists, or is declared.
    pub(super) async fn require(&self, text: &str) -> Result<()> {
        let Some(Mention { is_set, scope, name }) = Mention::of(text) else { return Ok(()) };
        let (noun, of_cluster, of_guest) = match is_set {
            true => ("IP set", FirewallName::IpSet, FirewallName::GuestIpSet),
            false => ("alias", FirewallName::Alias, FirewallName::GuestAlias),
        };
        let mut names = Vec::new();
        match (scope, self.guest) {
            (Some("sdn"), _) => return Ok(()),
            (Some("guest"), _) if !self.in_guest => {
                return Err(format!("only a guest's own firewall can use {text:?}").into());
            }
            // A clone may inherit it.
            (None | Some("guest"), None) if self.in_guest => return Ok(()),
            (None | Some("guest"), Some(guest)) => {
                names.extend(of_guest.list(guest).await?);
                names.extend(self.api.firewall_names(of_guest).await?);
            }
            _ => {}
        }
        if scope != Some("guest") {
            names.extend(self.api.firewall_names(of_cluster).await?);
        }
        // Proxmox looks a set up as it is written, and an alias in any case.
        match names.iter().any(|it| it == name || (!is_set && it.eq_ignore_ascii_case(name))) {
            true => Ok(()),
            false => Err(unknown(noun, name, &names)),
        }
    }
}

fn unknown(noun: &str, name: &str, known: &[String]) -> Error {
    Error::new(format!("there is no {noun} {name:?}"))
        .with_detail(choices(name, known.iter().map(String::as_str)))
}
