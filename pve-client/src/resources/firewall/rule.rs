//! Declaring one rule, from values that may not be known yet.

use std::fmt::Display;

use iac_core::backend::FromText;
use iac_core::{IntoValue, Plain, Result, Value};

use super::{FirewallAddress, FirewallLogLevel, FirewallRule, words};

impl FirewallRule {
    /// A rule that lets incoming packets pass.
    pub fn accept() -> FirewallRuleBuilder {
        FirewallRuleBuilder::new("in", "ACCEPT")
    }

    /// A rule that discards incoming packets silently.
    pub fn drop() -> FirewallRuleBuilder {
        FirewallRuleBuilder::new("in", "DROP")
    }

    /// A rule that discards incoming packets, and tells their sender.
    pub fn reject() -> FirewallRuleBuilder {
        FirewallRuleBuilder::new("in", "REJECT")
    }

    /// The rules of a [`SecurityGroup`](crate::SecurityGroup), at this place in the list.
    #[track_caller]
    pub fn group(name: impl IntoValue<String>) -> FirewallRuleBuilder {
        FirewallRuleBuilder::new("group", "").word(name, |rule, name| rule.action = name)
    }

    /// A list of any length. An array of rules needs no such call.
    pub fn list(rules: impl IntoIterator<Item: IntoValue<Self>>) -> Value<Vec<Self>> {
        Value::all(rules.into_iter().map(IntoValue::into_value))
    }
}

impl FromText for FirewallRule {
    fn from_text(text: &str) -> Result<Self> {
        Ok(text.parse()?)
    }
}

/// Declares a [`FirewallRule`]. Start with [`FirewallRule::accept`] or one of its siblings.
#[derive(Clone, Debug)]
#[must_use]
pub struct FirewallRuleBuilder(Value<FirewallRule>);

impl FirewallRuleBuilder {
    fn new(kind: &str, action: &str) -> Self {
        let (kind, action) = (kind.to_owned(), action.to_owned());
        Self(Value::new(FirewallRule { kind, action, enabled: true, ..FirewallRule::default() }))
    }

    /// Makes it a rule for outgoing packets.
    #[track_caller]
    pub fn outgoing(self) -> Self {
        self.direction("out")
    }

    /// Makes it a rule for packets that a node forwards.
    #[track_caller]
    pub fn forwarded(self) -> Self {
        self.direction("forward")
    }

    /// Matches TCP to `ports`, such as `22` or `"80,443,8000:8099"`.
    #[track_caller]
    pub fn tcp(self, ports: impl Display) -> Self {
        self.protocol("tcp").destination_port(ports.to_string())
    }

    /// Matches UDP to `ports`.
    #[track_caller]
    pub fn udp(self, ports: impl Display) -> Self {
        self.protocol("udp").destination_port(ports.to_string())
    }

    /// Matches one of Proxmox's predefined services, such as `SSH`, `Web` or `Ping`.
    #[track_caller]
    pub fn macro_name(self, name: impl IntoValue<String>) -> Self {
        self.word(name, |rule, name| rule.macro_name = Some(name))
    }

    /// Matches packets from an address, a network, an alias or an IP set.
    #[track_caller]
    pub fn source(self, address: impl IntoValue<FirewallAddress>) -> Self {
        self.word(address, |rule, address| rule.source = Some(address))
    }

    /// Matches packets to an address, a network, an alias or an IP set.
    #[track_caller]
    pub fn destination(self, address: impl IntoValue<FirewallAddress>) -> Self {
        self.word(address, |rule, address| rule.destination = Some(address))
    }

    /// Matches an IP protocol, by name or number.
    #[track_caller]
    pub fn protocol(self, protocol: impl IntoValue<String>) -> Self {
        self.word(protocol, |rule, protocol| rule.protocol = Some(protocol.to_lowercase()))
    }

    /// Matches ports, ranges such as `80:90` and service names, separated by commas.
    #[track_caller]
    pub fn destination_port(self, ports: impl IntoValue<String>) -> Self {
        self.word(ports, |rule, ports| rule.destination_port = Some(ports))
    }

    /// As [`destination_port`](Self::destination_port), for the sender's port.
    #[track_caller]
    pub fn source_port(self, ports: impl IntoValue<String>) -> Self {
        self.word(ports, |rule, ports| rule.source_port = Some(ports))
    }

    /// Matches a type of message, such as `echo-request`, of the protocol `icmp` or `ipv6-icmp`.
    #[track_caller]
    pub fn icmp_type(self, name: impl IntoValue<String>) -> Self {
        self.word(name, |rule, name| rule.icmp_type = Some(name))
    }

    /// Limits it to one interface. A guest's are `net0`, `net1` and so on.
    #[track_caller]
    pub fn interface(self, name: impl IntoValue<String>) -> Self {
        self.word(name, |rule, name| rule.interface = Some(name))
    }

    /// Logs the packets that it matches.
    #[track_caller]
    pub fn log(self, level: impl IntoValue<FirewallLogLevel>) -> Self {
        self.word(level, |rule, level| rule.log = Some(level))
    }

    /// Says what it is for, in one line.
    #[track_caller]
    pub fn comment(self, text: impl IntoValue<String>) -> Self {
        self.with(text, |rule, text| words::comment(text).map(|text| rule.comment = text))
    }

    /// Whether it is in force. It is by default.
    pub fn enabled(self, enabled: impl IntoValue<bool>) -> Self {
        let both = self.0.zip(&enabled.into_value());
        Self(both.map(|(rule, enabled)| FirewallRule { enabled: *enabled, ..rule.clone() }))
    }

    #[track_caller]
    fn direction(self, kind: &'static str) -> Self {
        Self(self.0.try_map(move |rule| match rule.kind.as_str() {
            "group" => Err("a security group has no direction; each of its rules has one"),
            _ => Ok(FirewallRule { kind: kind.to_owned(), ..rule.clone() }),
        }))
    }

    /// A rule is kept as a line, in which anything but one word would read as further options.
    #[track_caller]
    fn word<T: Plain + Display>(
        self,
        value: impl IntoValue<T>,
        put: fn(&mut FirewallRule, String),
    ) -> Self {
        self.with(value, move |rule, value| {
            let word = value.to_string().split(',').map(str::trim).collect::<Vec<_>>().join(",");
            let is_odd = |c: char| !c.is_ascii_graphic() || "#()".contains(c);
            if word.is_empty() || word.contains(is_odd) {
                return Err(format!("{word:?} cannot be a value in a firewall rule").into());
            }
            put(rule, word);
            Ok(())
        })
    }

    #[track_caller]
    fn with<T: Plain>(
        self,
        value: impl IntoValue<T>,
        put: impl Fn(&mut FirewallRule, &T) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self(self.0.zip(&value.into_value()).try_map(move |(rule, value)| {
            let mut rule = rule.clone();
            put(&mut rule, value).map(|()| rule)
        }))
    }
}

impl IntoValue<FirewallRule> for FirewallRuleBuilder {
    fn into_value(self) -> Value<FirewallRule> {
        self.0
    }
}
