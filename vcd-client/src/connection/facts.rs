//! What has been read from the server since this run last changed anything.

use std::sync::Arc;

use futures_util::TryFutureExt;
use ipnet::IpNet;

use super::memo::Memo;
use super::{Connection, Kind, Place, locked, unknown};
use crate::api::{
    Allocation, CatalogId, EdgeGateway, EdgeGatewayId, FirewallRule, Named, NetworkId, OrgNetwork,
    Result, SizingPolicy, StorageProfileId, Template, TemplateId, TemplateVm, Vapp, VappId, Vdc,
    Vm, VmId, VmRecord,
};

type List<T> = Arc<Vec<T>>;
type VappList = List<crate::api::VappRecord>;

#[derive(Default)]
pub(super) struct Facts {
    vdc: Memo<(), Arc<Vdc>>,
    catalogs: Memo<(), List<Named<CatalogId>>>,
    templates: Memo<TemplateId, Arc<Template>>,
    template_vms: Memo<VmId, Option<VmRecord>>,
    policies: Memo<(), List<SizingPolicy>>,
    networks: Memo<(), List<(NetworkId, OrgNetwork)>>,
    allocations: Memo<NetworkId, List<Allocation>>,
    edges: Memo<(), List<EdgeGateway>>,
    firewalls: Memo<EdgeGatewayId, Option<List<FirewallRule>>>,
    vapp_list: Memo<(), VappList>,
    vapp_ids: Memo<String, Option<VappId>>,
    vapps: Memo<VappId, Option<Arc<Vapp>>>,
    vm_list: Memo<(), List<VmRecord>>,
    vms: Memo<VmId, Option<Vm>>,
    pub(super) places: Memo<Kind, List<Place>>,
}

/// A network that exists or is planned, as far as a NIC cares.
#[derive(Clone, Debug)]
pub(crate) struct NetworkFacts {
    pub name: String,
    /// The organization's network that hands out its addresses, if that exists already.
    pub id: Option<NetworkId>,
    /// Its gateways with their prefix lengths. Where there are none, they are not known.
    pub gateways: Vec<IpNet>,
}

/// What `read` found, or `None` if it is forbidden and its parent does not list it either.
///
/// A deleted entity and one that the user may not read get the same answer.
pub(crate) async fn unless_gone<T>(
    read: Result<T>,
    is_listed: impl Future<Output = Result<bool>>,
) -> Result<Option<T>> {
    match read {
        Err(error) if error.is_not_found_or_denied() => match is_listed.await? {
            true => {
                Err(error.with_detail("It still exists, so this user lacks the right to read it."))
            }
            false => Ok(None),
        },
        read => read.map(Some),
    }
}

impl Connection {
    pub(super) fn facts(&self) -> Arc<Facts> {
        locked(&self.facts).clone()
    }

    pub(crate) async fn vdc(&self) -> Result<Arc<Vdc>> {
        self.facts().vdc.get(&(), self.client.vdc(&self.vdc.id).map_ok(Arc::new)).await
    }

    pub(crate) async fn storage_profile(&self, name: &str) -> Result<Named<StorageProfileId>> {
        let profiles = &self.vdc().await?.storage_profiles;
        let found = profiles.iter().find(|profile| profile.name == name).cloned();
        found.ok_or_else(|| unknown("storage profile", name, profiles.iter().map(|p| &*p.name)))
    }

    pub(crate) async fn catalogs(&self) -> Result<List<Named<CatalogId>>> {
        self.facts().catalogs.get(&(), self.client.catalogs().map_ok(Arc::new)).await
    }

    pub(crate) async fn template(&self, id: &TemplateId) -> Result<Arc<Template>> {
        self.facts().templates.get(id, self.client.template(id).map_ok(Arc::new)).await
    }

    pub(crate) async fn template_vm(&self, vm: &TemplateVm) -> Result<Option<VmRecord>> {
        self.facts().template_vms.get(&vm.settings.id, self.client.template_vm(vm)).await
    }

    pub(crate) async fn sizing_policies(&self) -> Result<List<SizingPolicy>> {
        let ask = self.client.sizing_policies(&self.vdc.id).map_ok(Arc::new);
        self.facts().policies.get(&(), ask).await
    }

    /// All the organization's networks, of any VDC.
    pub(crate) async fn all_networks(&self) -> Result<List<(NetworkId, OrgNetwork)>> {
        self.facts().networks.get(&(), self.client.networks().map_ok(Arc::new)).await
    }

    /// The networks that the VDC has now.
    pub(crate) async fn networks(&self) -> Result<Vec<NetworkFacts>> {
        let (vdc, all) = (self.vdc().await?, self.all_networks().await?);
        let describe = |available: &Named<NetworkId>| {
            let found = all.iter().filter(|(id, _)| *id == available.id);
            let subnets = found.flat_map(|(_, network)| &network.subnets);
            NetworkFacts {
                name: available.name.clone(),
                id: Some(available.id.clone()),
                gateways: subnets.map(|subnet| subnet.gateway).collect(),
            }
        };
        Ok(vdc.networks.iter().map(describe).collect())
    }

    /// The networks that the stack declares, and then those that the VDC has.
    pub(crate) async fn planned_networks(&self) -> Result<Vec<NetworkFacts>> {
        let mut networks: Vec<_> = self.roster().networks.values().cloned().collect();
        networks.sort_by(|a, b| a.name.cmp(&b.name));
        let mut existing = self.networks().await?;
        existing.retain(|old| !networks.iter().any(|new| new.name == old.name || new.id == old.id));
        networks.extend(existing);
        Ok(networks)
    }

    pub(crate) async fn allocations(&self, id: &NetworkId) -> Result<List<Allocation>> {
        self.facts().allocations.get(id, self.client.allocations(id).map_ok(Arc::new)).await
    }

    pub(crate) async fn edge_gateways(&self) -> Result<List<EdgeGateway>> {
        self.facts().edges.get(&(), self.client.edge_gateways().map_ok(Arc::new)).await
    }

    pub(crate) async fn has_edge_gateway(&self, id: &EdgeGatewayId) -> Result<bool> {
        Ok(self.edge_gateways().await?.iter().any(|edge| edge.id == *id))
    }

    pub(crate) async fn edge_gateway(&self, id: &EdgeGatewayId) -> Result<EdgeGateway> {
        let edges = self.edge_gateways().await?;
        edges.iter().find(|edge| edge.id == *id).cloned().ok_or_else(|| {
            let known: Vec<_> =
                edges.iter().map(|edge| format!("{} ({})", edge.id, edge.name)).collect();
            unknown("edge gateway", &id.to_string(), known.iter().map(String::as_str))
        })
    }

    pub(crate) async fn firewall_rules(
        &self,
        edge: &EdgeGatewayId,
    ) -> Result<Option<List<FirewallRule>>> {
        let ask = async {
            let rules = self.client.firewall_rules(edge).await.map(Arc::new);
            unless_gone(rules, self.has_edge_gateway(edge)).await
        };
        self.facts().firewalls.get(edge, ask).await
    }

    async fn vapp_list(&self) -> Result<VappList> {
        self.facts().vapp_list.get(&(), self.client.vapps().map_ok(Arc::new)).await
    }

    pub(crate) async fn vapp(&self, id: &VappId) -> Result<Option<Arc<Vapp>>> {
        let is_listed = async { Ok(self.vapp_list().await?.iter().any(|vapp| vapp.id == *id)) };
        let ask = async { unless_gone(self.client.vapp(id).await.map(Arc::new), is_listed).await };
        self.facts().vapps.get(id, Box::pin(ask)).await
    }

    pub(crate) async fn existing_vapp(&self, id: &VappId) -> Result<Arc<Vapp>> {
        let gone = || crate::api::Error::invalid(format!("the vApp {id} no longer exists"));
        self.vapp(id).await?.ok_or_else(gone)
    }

    pub(crate) async fn find_vapp(&self, name: &str) -> Result<Option<VappId>> {
        self.facts().vapp_ids.get(&name.to_owned(), self.client.find_vapp(&self.vdc.id, name)).await
    }

    /// The vApp that has this name now, or an error that lists the others.
    pub(crate) async fn vapp_named(&self, name: &str) -> Result<VappId> {
        if let Some(id) = self.find_vapp(name).await? {
            return Ok(id);
        }
        let all = self.vapp_list().await?;
        let here = all.iter().filter(|vapp| vapp.vdc.as_ref() == Some(&self.vdc.id));
        Err(unknown("vApp", name, here.map(|vapp| &*vapp.name))
            .with_detail("If the stack declares it, use its `name()`, which orders the two."))
    }

    /// The vApp that will have this name, or `None` if the plan creates it.
    pub(crate) async fn planned_vapp(&self, name: &str) -> Result<Option<VappId>> {
        let declared = self.roster().vapps.get(name).cloned();
        match declared {
            Some(id) => Ok(id),
            None => self.vapp_named(name).await.map(Some),
        }
    }

    pub(crate) async fn vm(&self, id: &VmId) -> Result<Option<Vm>> {
        let facts = self.facts();
        let is_listed = async {
            let all = facts.vm_list.get(&(), self.client.vms(None).map_ok(Arc::new)).await?;
            Ok(all.iter().any(|vm| vm.id == *id))
        };
        let ask = async { unless_gone(self.client.vm(id).await, is_listed).await };
        facts.vms.get(id, Box::pin(ask)).await
    }

    /// The VM as `vapp` lists it, or as it is read alone if it is not listed with its hardware.
    pub(crate) async fn vm_in(&self, vapp: Option<&Vapp>, id: &VmId) -> Result<Option<Vm>> {
        match vapp.and_then(|vapp| vapp.vm(id)).filter(|vm| vm.hardware.is_some()) {
            Some(vm) => Ok(Some(vm.clone())),
            None => self.vm(id).await,
        }
    }
}
