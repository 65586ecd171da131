//! IP sets, the one kind of firewall group that is simulated.

use serde_json::{Value, json};

use super::fields::Fields;
use super::{Call, LARGEST_PAGE, Reply, single};
use crate::vcd::IpSet;
use crate::vcd::model::vm::Stage;
use crate::vcd::wire::error::{ApiError, Result, require};
use crate::vcd::wire::urn;

const FILTERS: &str = "type typeValue ownerRef.id edgeGatewayRef.id orgRef.id _context";
const FIELDS: &str = "id name description orgRef edgeGatewayRef ownerRef networkProviderScope \
    status type typeValue ipAddresses members vmCriteria";

impl Call<'_> {
    pub(super) fn groups(&mut self, rest: &[&str]) -> Result<Reply> {
        let sets = &self.state.ip_sets;
        match (self.method, rest) {
            ("GET", ["summaries"]) => {
                self.listing(sets.iter().map(|set| self.summary(set)), FILTERS, LARGEST_PAGE)
            }
            ("GET", [id]) => {
                let set = sets.get(id)?;
                let mut whole = self.summary(set);
                // A set, so its order is not kept.
                let addresses: Vec<_> = set.addresses.iter().rev().collect();
                whole["ipAddresses"] = json!((!addresses.is_empty()).then_some(addresses));
                single(whole)
            }
            ("POST", []) => self.save_group(urn::new("firewallGroup"), Stage::Creating),
            ("PUT", [id]) => self.save_group(sets.get(id)?.id.clone(), Stage::Ready),
            ("DELETE", [id]) => {
                let IpSet { id, edge_gateway, .. } = sets.get(id)?.clone();
                let job = self.state.admit("firewallGroupDelete", &id, &[edge_gateway], &[])?;
                self.state.check_ip_set_unused(&id)?;
                Ok(Reply::Task(self.state.start(job, move |state| state.remove(&id))))
            }
            _ => Err(ApiError::unknown_path()),
        }
    }

    fn save_group(&mut self, id: String, stage: Stage) -> Result<Reply> {
        let body = self.json_body()?;
        let fields = Fields::of(&body, FIELDS)?;
        require!(
            fields.choice(&["typeValue", "type"], "IP_SET")?.is_some(),
            "A group needs a type."
        );
        let owner = fields.filled("ownerRef.id")?;
        let set = IpSet {
            id: id.clone(),
            name: fields.required("name")?,
            description: fields.text("description")?,
            edge_gateway: owner.map_or_else(|| fields.required("edgeGatewayRef.id"), Ok)?,
            addresses: fields.get("ipAddresses")?.unwrap_or_default(),
            stage: Stage::Ready,
        };
        let is_new = stage == Stage::Creating;
        let operation = if is_new { "firewallGroupCreate" } else { "firewallGroupUpdate" };
        let mut job =
            self.state.admit(operation, &id, std::slice::from_ref(&set.edge_gateway), &[])?;
        self.state.check_ip_set(&set)?;
        if is_new {
            self.state.ip_sets.put(IpSet { stage, ..set.clone() });
            let id = id.clone();
            job = job.undo(move |state| drop(state.ip_sets.remove(&id)));
        }
        Ok(Reply::Task(
            self.state.start(job, move |state| state.ip_sets.get_mut(&id).map(|old| *old = set)),
        ))
    }

    fn summary(&self, set: &IpSet) -> Value {
        json!({
            "id": set.id,
            "name": set.name,
            "description": set.description,
            "status": if set.stage == Stage::Ready { "REALIZED" } else { "PENDING" },
            "type": "IP_SET",
            "typeValue": "IP_SET",
            "orgRef": self.entity_ref(&self.state.org.id),
            "ownerRef": self.entity_ref(&set.edge_gateway),
            "edgeGatewayRef": self.entity_ref(&set.edge_gateway),
        })
    }
}
