//! Catalogs and their vApp templates.

use super::ids::Id;
use super::listing::equals;
use super::xml::Element;
use super::{CatalogId, Client, Named, Result, TemplateId, Vm};

/// A vApp template.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Template {
    /// Its id.
    pub id: TemplateId,
    /// Its name.
    pub name: String,
    /// The VMs that new ones can be copied from.
    pub vms: Vec<TemplateVm>,
}

/// A template's VM. Edit a clone of it to describe a new VM.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TemplateVm {
    /// A copy takes its name, description, NICs, hot-add flags, storage profile and sizing policy
    /// from here. The rest is the template's until the new VM is reconfigured.
    pub settings: Vm,
}

impl Template {
    pub(super) fn read(xml: &Element) -> Result<Self> {
        let vm = |xml| {
            let mut settings = Vm::read(xml)?;
            // These belong to the template itself, which may lie in another VDC.
            (settings.storage_profile, settings.sizing_policy) = (None, None);
            settings.nics.iter_mut().for_each(|nic| nic.mac = None);
            Ok(TemplateVm { settings })
        };
        Ok(Self {
            id: TemplateId::of(xml)?,
            name: xml.string("name"),
            vms: xml.listed("Children", "Vm").map(vm).collect::<Result<_>>()?,
        })
    }
}

impl Client {
    /// The catalogs that the user can see, those shared by other organizations included.
    pub async fn catalogs(&self) -> Result<Vec<Named<CatalogId>>> {
        self.query("catalog", "").await?.iter().map(CatalogId::named).collect()
    }

    /// The vApp templates in a catalog.
    pub async fn templates(&self, catalog: &Named<CatalogId>) -> Result<Vec<Named<TemplateId>>> {
        let records = self.query("vAppTemplate", &equals("catalogName", &catalog.name)).await?;
        let is_inside =
            |record: &&Element| match record.attribute("catalog").and_then(CatalogId::at_end_of) {
                Some(id) => id == catalog.id,
                None => record.attribute("catalogName") == Some(&catalog.name),
            };
        records.iter().filter(is_inside).map(TemplateId::named).collect()
    }

    /// Reads a vApp template.
    pub async fn template(&self, id: &TemplateId) -> Result<Template> {
        let path = format!("api/vAppTemplate/vappTemplate-{}", id.uuid());
        Template::read(&self.get(&path, "VAppTemplate").await?)
    }
}
