//! One rule, in the API's form and as a line of text.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::api::reply::Fields;
use crate::api::{Error, Params, Result};

/// One firewall rule. As text it is a line of Proxmox's `.fw` files, and plans show it so.
///
/// ```
/// use pve_client::FirewallRule;
///
/// let rule: FirewallRule = "IN ACCEPT -source +dc/admins -p tcp -dport 22 # SSH".parse()?;
/// assert_eq!(rule.destination_port.as_deref(), Some("22"));
/// # Ok::<(), pve_client::api::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[non_exhaustive]
pub struct FirewallRule {
    /// `in`, `out`, `forward`, or `group` for a reference to a security group.
    pub kind: String,
    /// `ACCEPT`, `DROP`, `REJECT`, or the security group's name.
    pub action: String,
    /// Whether it is in force. The line of one that is not starts with `|`.
    pub enabled: bool,
    /// A predefined service, such as `SSH`.
    pub macro_name: Option<String>,
    /// The interface that it is limited to.
    pub interface: Option<String>,
    /// Where packets come from.
    pub source: Option<String>,
    /// Where packets go.
    pub destination: Option<String>,
    /// The IP protocol, by name or number.
    pub protocol: Option<String>,
    /// Ports, ranges such as `80:90` and service names, separated by commas.
    pub destination_port: Option<String>,
    /// As `destination_port`.
    pub source_port: Option<String>,
    /// The level at which matches are logged.
    pub log: Option<String>,
    /// The type of ICMP message.
    pub icmp_type: Option<String>,
    /// What it is for.
    pub comment: Option<String>,
}

/// The options of a rule: the field, its flag in a line, and its parameter in the API.
macro_rules! options {
    ($rule:ident, $($borrow:tt)+) => {
        [
            ($($borrow)+ $rule.interface, "i", "iface"),
            ($($borrow)+ $rule.source, "source", "source"),
            ($($borrow)+ $rule.destination, "dest", "dest"),
            ($($borrow)+ $rule.protocol, "p", "proto"),
            ($($borrow)+ $rule.destination_port, "dport", "dport"),
            ($($borrow)+ $rule.source_port, "sport", "sport"),
            ($($borrow)+ $rule.log, "log", "log"),
            ($($borrow)+ $rule.icmp_type, "icmp-type", "icmp-type"),
        ]
    };
}

impl FirewallRule {
    pub(super) fn of_entry(entry: &Value) -> Option<Self> {
        let text = |name| entry.text(name).filter(|text| !text.is_empty());
        let mut rule = Self {
            kind: text("type")?,
            action: text("action")?,
            enabled: entry.number("enable").is_some_and(|enable| enable > 0),
            macro_name: text("macro"),
            comment: text("comment"),
            ..Self::default()
        };
        for (field, _, parameter) in options!(rule, &mut) {
            *field = text(parameter);
        }
        Some(rule)
    }

    pub(super) fn params(&self) -> Params {
        let params = Params::new()
            .with("type", &self.kind)
            .with("action", &self.action)
            .with("enable", self.enabled)
            .with_some("macro", self.macro_name.as_ref())
            .with_some("comment", self.comment.as_ref());
        let options = options!(self, &).into_iter();
        options.fold(params, |params, (field, _, name)| params.with_some(name, field.as_ref()))
    }
}

impl fmt::Display for FirewallRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{} ", if self.enabled { "" } else { "|" }, self.kind.to_uppercase())?;
        match &self.macro_name {
            Some(name) => write!(f, "{name}({})", self.action)?,
            None => f.write_str(&self.action)?,
        }
        for (field, flag, _) in options!(self, &) {
            field.iter().try_for_each(|value| write!(f, " -{flag} {value}"))?;
        }
        self.comment.iter().try_for_each(|comment| write!(f, " # {comment}"))
    }
}

/// Reads a line's grammar. Whether Proxmox would take the values is not checked.
impl FromStr for FirewallRule {
    type Err = Error;

    fn from_str(line: &str) -> Result<Self> {
        let refusal = |why: String| {
            Error::invalid(format!("{line:?} is not a firewall rule: {why}"))
                .with_detail("Write one like \"IN ACCEPT -source 192.0.2.0/24 -p tcp -dport 22\".")
        };
        let (text, comment) = line.trim().split_once('#').unwrap_or((line.trim(), ""));
        let mut words = text.strip_prefix('|').unwrap_or(text).split_whitespace();
        let (Some(kind), Some(action)) = (words.next(), words.next()) else {
            return Err(refusal("it needs a direction and an action".to_owned()));
        };
        let with_macro = action.strip_suffix(')').and_then(|action| action.split_once('('));
        let mut rule = Self {
            kind: kind.to_lowercase(),
            action: with_macro.map_or(action, |(_, action)| action).to_owned(),
            enabled: !text.starts_with('|'),
            macro_name: with_macro.map(|(name, _)| name.to_owned()),
            comment: Some(comment.trim().to_owned()).filter(|comment| !comment.is_empty()),
            ..Self::default()
        };
        while let Some(word) = words.next() {
            let name = word.strip_prefix("--").or(word.strip_prefix('-'));
            let mut options = options!(rule, &mut).into_iter();
            let (field, ..) = options
                .find(|(_, flag, parameter)| name == Some(flag) || name == Some(parameter))
                .ok_or_else(|| refusal(format!("{word:?} is no option")))?;
            let value = words.next().ok_or_else(|| refusal(format!("{word} has no value")))?;
            if field.replace(value.to_owned()).is_some() {
                return Err(refusal(format!("{word} is given twice")));
            }
        }
        Ok(rule)
    }
}

impl TryFrom<String> for FirewallRule {
    type Error = Error;

    fn try_from(line: String) -> Result<Self> {
        line.parse()
    }
}

impl From<FirewallRule> for String {
    fn from(rule: FirewallRule) -> Self {
        rule.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_read_back() {
        for line in [
            "IN ACCEPT",
            "|OUT DNS(REJECT) -i net0 -dest +dc/resolvers -log info # no #1, für alle",
            "FORWARD DROP -source 10.0.0.1-10.0.0.9 -p udp -dport 53,80:90 -sport 1024",
            "IN ACCEPT -p icmp -icmp-type echo-request",
            "GROUP web -i net1",
        ] {
            assert_eq!(line.parse::<FirewallRule>().unwrap().to_string(), line);
        }
        let loose: FirewallRule = " in  ACCEPT --dport 22 -proto tcp #".parse().unwrap();
        assert_eq!(loose.to_string(), "IN ACCEPT -p tcp -dport 22");
    }

    #[test]
    fn bad_lines_say_why() {
        for (line, why) in [
            ("", "needs a direction"),
            ("IN # ACCEPT", "needs a direction"),
            ("IN ACCEPT -port 22", "\"-port\" is no option"),
            ("IN ACCEPT -p", "-p has no value"),
            ("IN ACCEPT -p tcp -p udp", "-p is given twice"),
        ] {
            let error = line.parse::<FirewallRule>().unwrap_err().to_string();
            assert!(error.contains(why), "{error}");
        }
    }
}
