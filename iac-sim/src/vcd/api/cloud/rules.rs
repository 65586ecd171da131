//! NAT and firewall rules.

use serde_json::{Value, json};

use super::fields::Fields;
use super::{Call, LARGEST_PAGE, Reply, single};
use crate::vcd::model::edge::span;
use crate::vcd::wire::error::{ApiError, Result, require};
use crate::vcd::wire::urn;
use crate::vcd::{EdgeGateway, Quirk};

const NAT_FIELDS: &str = "id name description enabled ruleType type applicationPortProfile \
    externalAddresses internalAddresses internalPort dnatExternalPort logging systemRule \
    snatDestinationAddresses firewallMatch priority version appliedTo";
const FIREWALL_FIELDS: &str = "id name description sourceFirewallGroups destinationFirewallGroups \
    applicationPortProfiles ipProtocol action actionValue direction logging \
    networkContextProfiles enabled version comments appliedTo";

impl Call<'_> {
    pub(super) fn nat(&mut self, edge: &str, rest: &[&str]) -> Result<Reply> {
        let mut rules = self.state.edges.get(edge)?.nat_rules.clone();
        match (self.method, rest) {
            ("GET", []) => return self.nat_page(&rules),
            ("GET", [id]) => return single(rules.swap_remove(position(&rules, id)?)),
            ("POST", []) => rules.push(self.read_nat_rule(None)?),
            ("PUT", [id]) => {
                let index = position(&rules, id)?;
                rules[index] = self.read_nat_rule(Some(&rules[index]))?;
            }
            ("DELETE", [id]) => drop(rules.remove(position(&rules, id)?)),
            _ => return Err(ApiError::unknown_path()),
        }
        self.edit_edge("gatewayUpdateNatRules", edge, move |edge| edge.nat_rules = rules)
    }

    /// The cursor is the id of the page's first rule.
    fn nat_page(&self, rules: &[Value]) -> Result<Reply> {
        let cursor = self.param("cursor").map(|cursor| position(rules, &cursor)).transpose();
        let first = cursor.map_err(|_| ApiError::bad("Bad request: invalid cursor."))?;
        let mut rest = rules.iter().skip(first.unwrap_or(0));
        let values: Vec<_> = rest.by_ref().take(self.page_size(LARGEST_PAGE)?).collect();
        let next = rest.next().and_then(|rule| rule["id"].as_str());
        let body = json!({"status": "REALIZED", "values": values});
        Ok(Reply::Json(body, next.map(|cursor| self.url_with("cursor", cursor))))
    }

    fn read_nat_rule(&self, old: Option<&Value>) -> Result<Value> {
        let body = self.json_body()?;
        let fields = Fields::of(&body, NAT_FIELDS)?;
        let kind = fields.choice(&["type", "ruleType"], "SNAT NO_SNAT DNAT NO_DNAT REFLEXIVE")?;
        let kind = kind.ok_or_else(|| ApiError::bad("A NAT rule needs a type."))?;
        let external: String = fields.required("externalAddresses")?;
        let internal: String = fields.required("internalAddresses")?;
        let destination = fields.filled("snatDestinationAddresses")?;
        let addresses = [&external, &internal].into_iter().chain(&destination);
        addresses.filter(|it| !it.is_empty()).try_for_each(|it| span(it).map(drop))?;
        require!(
            kind == "NO_SNAT" || !external.is_empty(),
            "A {kind} rule needs externalAddresses."
        );
        let needs_internal = !["SNAT", "NO_DNAT"].contains(&&*kind);
        require!(!needs_internal || !internal.is_empty(), "A {kind} rule needs internalAddresses.");
        let port = fields.filled("dnatExternalPort")?;
        let is_port =
            |text: &str| text.splitn(2, '-').all(|it| it.parse::<u16>().is_ok_and(|it| it > 0));
        require!(
            port.as_deref().is_none_or(is_port),
            "The dnatExternalPort is not a port or range."
        );
        let profile = fields.filled("applicationPortProfile.id")?;
        let profile = profile.map(|id| self.known(&id, "applicationPortProfile")).transpose()?;
        let firewall_match = fields
            .choice(&["firewallMatch"], "MATCH_INTERNAL_ADDRESS MATCH_EXTERNAL_ADDRESS BYPASS")?;
        let is_versioned = fields.get::<u64>("version.version")?.is_some();
        require!(
            old.is_none() || is_versioned || !self.state.has(Quirk::NatNeedsVersion),
            "An update of a NAT rule needs the rule's version."
        );
        let rule = json!({
            "name": rule_name(fields)?,
            "description": fields.text("description")?,
            "enabled": fields.get("enabled")?.unwrap_or(true),
            "ruleType": Some(&kind).filter(|kind| *kind != "REFLEXIVE"),
            "type": kind,
            "applicationPortProfile": profile,
            "externalAddresses": external,
            "internalAddresses": internal,
            "dnatExternalPort": port,
            "snatDestinationAddresses": destination,
            "logging": fields.get("logging")?.unwrap_or(false),
            "systemRule": false,
            "firewallMatch": firewall_match.as_deref().unwrap_or("MATCH_INTERNAL_ADDRESS"),
            "priority": fields.get::<u32>("priority")?.unwrap_or(0),
        });
        succeed(rule, old, fields)
    }

    pub(super) fn firewall(&mut self, edge: &str, rest: &[&str]) -> Result<Reply> {
        let mut rules = self.state.edges.get(edge)?.firewall_rules.clone();
        match (self.method, rest) {
            ("GET", []) => {
                let default = json!({
                    "id": urn::uuid(edge),
                    "name": "default_rule",
                    "action": "DROP",
                    "actionValue": "DROP",
                    "direction": "IN_OUT",
                    "ipProtocol": "IPV4_IPV6",
                    "enabled": true,
                    "logging": false,
                });
                return single(json!({
                    "status": "REALIZED",
                    "systemRules": null,
                    "userDefinedRules": (!rules.is_empty()).then_some(rules),
                    "defaultRules": [default],
                }));
            }
            ("GET", [id]) => return single(rules.swap_remove(position(&rules, id)?)),
            ("PUT", []) => {
                let body = self.json_body()?;
                let fields = Fields::of(&body, "status systemRules userDefinedRules defaultRules")?;
                let mut unclaimed = std::mem::take(&mut rules);
                for rule in fields.list("userDefinedRules")? {
                    let old = match rule["id"].as_str().filter(|id| !id.is_empty()) {
                        Some(id) => Some(unclaimed.swap_remove(position(&unclaimed, id)?)),
                        None => None,
                    };
                    rules.push(self.read_firewall_rule(&rule, old.as_ref())?);
                }
            }
            ("PUT", [id]) => {
                let index = position(&rules, id)?;
                rules[index] = self.read_firewall_rule(&self.json_body()?, Some(&rules[index]))?;
            }
            ("DELETE", []) => rules.clear(),
            ("DELETE", [id]) => drop(rules.remove(position(&rules, id)?)),
            (_, [] | [_]) => return Err(ApiError::bare(405)),
            _ => return Err(ApiError::unknown_path()),
        }
        self.edit_edge("gatewayUpdateFirewallRules", edge, move |edge| edge.firewall_rules = rules)
    }

    fn read_firewall_rule(&self, body: &Value, old: Option<&Value>) -> Result<Value> {
        let fields = Fields::of(body, FIREWALL_FIELDS)?;
        let references = |list, kind| {
            let known = |it: &Value| {
                self.known(&Fields::of(it, "id name")?.required::<String>("id")?, kind)
            };
            let references = fields.list(list)?.iter().map(known).collect::<Result<Vec<_>>>()?;
            Ok::<_, ApiError>((!references.is_empty()).then_some(references))
        };
        let old_style = fields.choice(&["action"], "ALLOW DROP")?;
        let action = fields.choice(&["actionValue"], "ALLOW DROP REJECT")?.or(old_style);
        let action =
            action.ok_or_else(|| ApiError::bad("A firewall rule needs an actionValue."))?;
        let direction = fields.choice(&["direction"], "IN OUT IN_OUT")?;
        let protocol = fields.choice(&["ipProtocol"], "IPV4 IPV6 IPV4_IPV6")?;
        let rule = json!({
            "name": rule_name(fields)?,
            "description": fields.filled("description")?,
            "comments": fields.filled("comments")?,
            "sourceFirewallGroups": references("sourceFirewallGroups", "firewallGroup")?,
            "destinationFirewallGroups": references("destinationFirewallGroups", "firewallGroup")?,
            "applicationPortProfiles": references("applicationPortProfiles", "applicationPortProfile")?,
            "action": if action == "ALLOW" { "ALLOW" } else { "DROP" },
            "actionValue": action,
            "direction": direction.as_deref().unwrap_or("IN_OUT"),
            "ipProtocol": protocol.as_deref().unwrap_or("IPV4_IPV6"),
            "enabled": fields.get("enabled")?.unwrap_or(true),
            "logging": fields.get("logging")?.unwrap_or(false),
        });
        succeed(rule, old, fields)
    }

    /// A reference to an object of this kind, which must exist.
    fn known(&self, id: &str, kind: &str) -> Result<Value> {
        let exists = urn::kind(id) == kind && self.state.name_of(id).is_some();
        require!(exists, "The {kind} \"{id}\" does not exist.");
        Ok(self.entity_ref(id))
    }

    /// The task belongs to the gateway, so it does not tell the id of a new rule.
    fn edit_edge(
        &mut self,
        operation: &'static str,
        id: &str,
        edit: impl FnOnce(&mut EdgeGateway) + Send + 'static,
    ) -> Result<Reply> {
        let (job, id) = (self.state.admit(operation, id, &[], &[])?, id.to_owned());
        Ok(Reply::Task(self.state.start(job, move |state| {
            let edge = state.edges.get_mut(&id)?;
            edit(edge);
            edge.identify_rules();
            Ok(())
        })))
    }
}

fn position(rules: &[Value], id: &str) -> Result<usize> {
    let position = rules.iter().position(|rule| rule["id"] == id);
    position.ok_or_else(|| ApiError::no_access(&urn::of("rule", id)))
}

fn rule_name(fields: Fields) -> Result<String> {
    fields.filled("name")?.ok_or_else(|| ApiError::bad("A rule needs a name."))
}

/// Gives a rule the id and next version of the one that it replaces. A stale version is refused.
fn succeed(mut rule: Value, old: Option<&Value>, sent: Fields) -> Result<Value> {
    let Some(old) = old else { return Ok(rule) };
    let version = old["version"]["version"].as_u64().unwrap_or(0);
    if sent.get::<u64>("version.version")?.is_some_and(|sent| sent != version) {
        return Err(ApiError::new(
            409,
            format!("Rule {} was changed by someone else.", old["name"]),
        ));
    }
    rule["id"] = old["id"].clone();
    rule["version"] = json!({"version": version.saturating_add(1)});
    Ok(rule)
}
