//! What the organization has, with no more of each object than its names and its place.
//!
//! Nothing else of an object is read, so that one with odd settings hides no other.

use serde_json::Value as Json;

use super::ids::Id;
use super::json::text;
use super::listing::PAGE_SIZE;
use super::network::{NETWORKS, NETWORKS_A_PAGE};
use super::xml::Element;
use super::{Client, DiskId, EdgeGatewayId, Result, VappId, VdcId, VmId};

/// An object in a listing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Record {
    pub id: String,
    pub name: String,
    /// Its VDC, unless it belongs to a VDC group or to a gateway.
    pub vdc: Option<VdcId>,
    /// The name of its VDC or VDC group.
    pub owner_name: String,
    /// The id and name of its vApp, unless that is a hidden one.
    pub vapp: Option<(String, String)>,
}

impl Record {
    fn of_xml<I: Id + ToString>(xml: &Element) -> Result<Self> {
        let vapp = xml.attribute("container").and_then(VappId::at_end_of);
        let vapp = vapp.filter(|_| !is_hidden(xml));
        Ok(Self {
            id: I::of(xml)?.to_string(),
            name: xml.string("name"),
            vdc: xml.attribute("vdc").and_then(VdcId::at_end_of),
            owner_name: xml.string("vdcName"),
            vapp: vapp.map(|id| (id.to_string(), xml.string("containerName"))),
        })
    }

    fn of_json(json: &Json) -> Self {
        Self {
            id: text(&json["id"]),
            name: text(&json["name"]),
            vdc: text(&json["ownerRef"]["id"]).parse().ok(),
            owner_name: text(&json["ownerRef"]["name"]),
            vapp: None,
        }
    }
}

/// Whether it is, or lies in, the vApp that the server wraps around a standalone VM.
fn is_hidden(record: &Element) -> bool {
    record.flag_attribute("isAutoNature")
}

impl Client {
    pub(crate) async fn vapp_records(&self) -> Result<Vec<Record>> {
        let all = self.query("vApp", "").await?;
        all.iter().filter(|record| !is_hidden(record)).map(Record::of_xml::<VappId>).collect()
    }

    pub(crate) async fn vm_records(&self) -> Result<Vec<Record>> {
        self.query("vm", "isVAppTemplate==false")
            .await?
            .iter()
            .map(Record::of_xml::<VmId>)
            .collect()
    }

    pub(crate) async fn disk_records(&self) -> Result<Vec<Record>> {
        self.query("disk", "").await?.iter().map(Record::of_xml::<DiskId>).collect()
    }

    pub(crate) async fn routed_network_records(&self) -> Result<Vec<Record>> {
        let all = self.list(NETWORKS, "", NETWORKS_A_PAGE).await?;
        Ok(all.iter().filter(|it| it["networkType"] == "NAT_ROUTED").map(Record::of_json).collect())
    }

    pub(crate) async fn edge_gateway_records(&self) -> Result<Vec<Record>> {
        let all = self.list("1.0.0/edgeGateways", "", PAGE_SIZE).await?;
        Ok(all.iter().map(Record::of_json).collect())
    }

    /// Without the rules that the system owns.
    pub(crate) async fn nat_rule_records(&self, edge: &EdgeGatewayId) -> Result<Vec<Record>> {
        let all = self.list_by_cursor(&format!("1.0.0/edgeGateways/{edge}/nat/rules"), Ok).await?;
        Ok(all.iter().filter(|rule| rule["systemRule"] != true).map(Record::of_json).collect())
    }

    /// Without the other kinds of firewall group.
    pub(crate) async fn ip_set_records(&self, edge: &EdgeGatewayId) -> Result<Vec<Record>> {
        let filter = format!("_context=={edge}");
        let all = self.list("1.0.0/firewallGroups/summaries", &filter, PAGE_SIZE).await?;
        let is_ip_set = |group: &&Json| group["typeValue"] == "IP_SET" || group["type"] == "IP_SET";
        Ok(all.iter().filter(is_ip_set).map(Record::of_json).collect())
    }
}
