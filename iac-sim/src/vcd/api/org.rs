//! What can only be read: the organization, VDCs, catalogs, templates, networks and tasks.

use super::{Call, Reply};
use crate::server::Response;
use crate::vcd::wire::error::{ApiError, Result, require};
use crate::vcd::wire::urn;
use crate::vcd::wire::write::Element;

impl Call<'_> {
    pub(super) fn org_list(&self) -> Reply {
        let org = self.view().pointer("Org", &self.state.org.id);
        Reply::Xml("orgList", Element::new("OrgList").child(org))
    }

    pub(super) fn resolve(&self, id: &str) -> Result<Reply> {
        self.state.name_of(id).ok_or_else(|| ApiError::no_access(id))?;
        let link = self.view().pointer("Link", id).attr("rel", "alternate");
        Ok(Reply::Xml("entity", Element::new("Entity").attr("name", id).attr("id", id).child(link)))
    }

    /// The little of the administrator's view that the Terraform provider needs.
    pub(super) fn admin(&self, id: &str) -> Result<Reply> {
        self.only("GET")?;
        let (media, root) = match self.state.catalogs.lookup(id) {
            Some(catalog) => ("catalog", self.view().catalog("AdminCatalog", catalog)),
            None if id == self.state.org.id => ("organization", self.view().admin_org()),
            None => return Err(ApiError::no_access(id)),
        };
        let content_type =
            format!("application/vnd.vmware.admin.{media}+xml;version={}", self.version);
        Ok(Reply::Whole(Response::new(200).with_body(content_type, root.into_document())))
    }

    pub(super) fn show(&self, id: &str, rest: &[&str]) -> Result<Reply> {
        let (state, view) = (&*self.state, self.view());
        let missing = || ApiError::no_access(id);
        let template_vm = || state.template_vm(id).ok_or_else(missing);
        let (media, root) = match (urn::kind(id), rest) {
            ("org", []) => ("org", state.name_of(id).map(|_| view.org()).ok_or_else(missing)?),
            ("vdc", []) => ("vdc", view.vdc(state.vdcs.get(id)?)),
            ("vdcstorageProfile", []) => {
                ("vdcStorageProfile", view.storage_profile(state.storage_profiles.get(id)?))
            }
            ("catalog", []) => ("catalog", view.catalog("Catalog", state.catalogs.get(id)?)),
            ("catalogitem", []) => {
                let template = state.templates.iter().find(|template| template.item == id);
                ("catalogItem", view.catalog_item(template.ok_or_else(missing)?))
            }
            ("vapptemplate", []) => ("vAppTemplate", view.template(state.templates.get(id)?)),
            ("vapptemplate", ["leaseSettingsSection"]) => {
                ("leaseSettingsSection", view.lease_section(&state.templates.get(id)?.id, None, 0))
            }
            ("vm", []) => ("vAppTemplate", view.template_vm("VAppTemplate", template_vm()?)),
            ("vm", [_, ..]) => return self.show_section(template_vm()?, rest),
            ("network", []) => match state.networks.lookup(id) {
                Some(network) => ("orgVdcNetwork", view.org_network(network)),
                None => {
                    let found = state.vapps.iter().find_map(|vapp| {
                        Some(view.vapp_network(vapp, vapp.networks.iter().find(|it| it.id == id)?))
                    });
                    ("vAppNetwork", found.ok_or_else(missing)?)
                }
            },
            ("task", []) => ("task", view.task(state.tasks.get(id)?)),
            _ => return Err(ApiError::unknown_path()),
        };
        Ok(Reply::Xml(media, root))
    }

    pub(super) fn cancel(&mut self, id: &str) -> Result<Reply> {
        self.only("POST")?;
        let task = self.state.tasks.get_mut(id)?;
        require!(!task.finished, "The task has already ended.");
        task.cancel();
        Ok(Reply::Whole(Response::new(204)))
    }
}
