//! `data.vra_blueprint_version`.

use iac_core::backend::{DataSource, Schema, async_trait};
use iac_core::{Context, Result};

use super::no_such_name;
use crate::{BlueprintId, Connection, Content, Vra};

/// `data.vra_blueprint_version`: one version of a blueprint.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct BlueprintVersion {
    /// The blueprint.
    pub blueprint_id: BlueprintId,
    /// Its name. Unset, it is the newest that is released.
    #[iac(computed)]
    pub version: Option<String>,
    /// Its YAML.
    #[iac(output)]
    pub content: Content,
    /// Its description.
    #[iac(output)]
    pub description: String,
    /// What is new in it.
    #[iac(output)]
    pub change_log: String,
    /// Whether the catalog may offer it.
    #[iac(output)]
    pub released: bool,
}

#[async_trait]
impl DataSource for BlueprintVersion {
    const TYPE_NAME: &'static str = "vra_blueprint_version";
    type Provider = Vra;

    async fn read(&self, api: &Connection) -> Result<Self> {
        let (client, id) = (api.client(), &self.blueprint_id);
        let version = match &self.version {
            Some(version) => version.clone(),
            None => {
                let mut all = client.blueprint_versions(id).await?.into_iter();
                let newest = all.rfind(|one| one.is_released());
                newest
                    .context("the blueprint has no released version; name one with `version`")?
                    .version
            }
        };
        let Some(found) = client.blueprint_version(id, &version).await? else {
            let all = client.blueprint_versions(id).await?;
            return Err(no_such_name(
                "version",
                &version,
                all.iter().rev().map(|one| &one.version),
            ));
        };
        Ok(Self {
            blueprint_id: id.clone(),
            version: Some(version),
            released: found.is_released(),
            content: Content::unchecked(found.content),
            description: found.description,
            change_log: found.change_log,
        })
    }
}
