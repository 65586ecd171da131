//! Blueprints (cloud templates), their versions and their validation.

use std::fmt;

use iac_core::http::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::call::Call;
use super::page::Paging;
use super::{BlueprintId, Client, ContentSourceId, ProjectId, Result};

/// The default order, by last change, shifts while the pages are read.
pub(super) const STABLE_ORDER: &str = "createdAt asc";

/// A blueprint, with its current draft.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Blueprint {
    /// Its id.
    pub id: BlueprintId,
    /// What can be written. In a list, `content` is empty.
    #[serde(flatten)]
    pub spec: BlueprintSpec,
    /// The name of its project.
    #[serde(default)]
    pub project_name: String,
    /// The Git source that it is synced from.
    pub content_source_id: Option<ContentSourceId>,
    /// vRA saves a draft that is not valid without an error, and says so here.
    #[serde(flatten)]
    pub validation: Validation,
}

/// A blueprint's settings. A write sends them all.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct BlueprintSpec {
    /// Its name, which other projects may use too.
    pub name: String,
    /// Free text.
    pub description: String,
    /// The project that owns it.
    pub project_id: ProjectId,
    /// The YAML.
    pub content: String,
    /// Whether every project of the organisation may deploy it.
    pub request_scope_org: bool,
}

/// vRA's judgement of a blueprint.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Validation {
    valid: Option<bool>,
    validation_messages: Vec<ValidationMessage>,
}

impl Validation {
    /// Whether it can be deployed.
    pub fn is_valid(&self) -> bool {
        self.valid.unwrap_or_else(|| !self.messages().iter().any(ValidationMessage::is_error))
    }

    /// Errors, warnings and remarks.
    pub fn messages(&self) -> &[ValidationMessage] {
        &self.validation_messages
    }
}

/// One finding of a [`Validation`]. It prints as its place and its message.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ValidationMessage {
    #[serde(rename = "type")]
    kind: String,
    message: String,
    path: String,
    resource_name: String,
}

impl ValidationMessage {
    /// Whether it keeps the blueprint from being deployed.
    pub fn is_error(&self) -> bool {
        !self.is_warning() && self.kind != "INFO"
    }

    /// Whether it is a warning.
    pub fn is_warning(&self) -> bool {
        self.kind == "WARNING"
    }
}

impl fmt::Display for ValidationMessage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match [&self.path, &self.resource_name].into_iter().find(|place| !place.is_empty()) {
            Some(place) => write!(f, "{place}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

/// A version of a blueprint. It can be neither changed nor deleted.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct BlueprintVersion {
    /// Its name, such as `1.0.1`.
    pub version: String,
    /// The YAML. In a list it may be empty.
    #[serde(default)]
    pub content: String,
    /// Free text.
    #[serde(default, rename = "versionDescription")]
    pub description: String,
    /// What is new in it.
    #[serde(default, rename = "versionChangeLog")]
    pub change_log: String,
    #[serde(default)]
    status: String,
}

impl BlueprintVersion {
    /// Whether the catalog may offer it.
    pub fn is_released(&self) -> bool {
        self.status == "RELEASED"
    }
}

/// A version to be made from a blueprint's draft.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct VersionSpec {
    /// Its name, which the blueprint must not have used.
    pub version: String,
    /// Free text.
    pub description: Option<String>,
    /// What is new in it.
    pub change_log: Option<String>,
    /// Whether to release it at once.
    pub release: bool,
}

impl Client {
    /// The blueprints of one project or of all, without their content.
    pub async fn blueprints(&self, project: Option<&ProjectId>) -> Result<Vec<Blueprint>> {
        self.list(listing(project), Paging::Offset).await
    }

    /// The blueprints with exactly this name, without their content.
    pub async fn blueprints_named(
        &self,
        name: &str,
        project: Option<&ProjectId>,
    ) -> Result<Vec<Blueprint>> {
        let mut found: Vec<Blueprint> =
            self.list(listing(project).query("name", name), Paging::Offset).await?;
        found.retain(|blueprint| blueprint.spec.name == name);
        Ok(found)
    }

    /// One blueprint.
    pub async fn blueprint(&self, id: &BlueprintId) -> Result<Option<Blueprint>> {
        self.find(Call::get(&path(id, &[]))).await
    }

    /// Creates a blueprint, valid or not.
    pub async fn create_blueprint(&self, spec: &BlueprintSpec) -> Result<Blueprint> {
        self.fetch(Call::post(&["blueprint", "api", "blueprints"]).json(json!(spec))).await
    }

    /// Replaces a blueprint's draft. Its versions and deployments stay as they are.
    pub async fn update_blueprint(
        &self,
        id: &BlueprintId,
        spec: &BlueprintSpec,
    ) -> Result<Blueprint> {
        self.fetch(Call::new(Method::Put, &path(id, &[])).json(json!(spec)).repeatable()).await
    }

    /// Deletes a blueprint.
    pub async fn delete_blueprint(&self, id: &BlueprintId) -> Result<()> {
        self.remove(&path(id, &[])).await
    }

    /// Asks whether `content` is valid. Nothing is saved.
    pub async fn validate_blueprint(
        &self,
        content: &str,
        project: Option<&ProjectId>,
    ) -> Result<Validation> {
        let body = json!({"content": content, "projectId": project});
        let call = Call::post(&["blueprint", "api", "blueprint-validation"]);
        self.fetch(call.json(body).harmless()).await
    }

    /// The JSON schema of the inputs of a version, or of the draft.
    pub async fn blueprint_inputs_schema(
        &self,
        id: &BlueprintId,
        version: Option<&str>,
    ) -> Result<Option<Json>> {
        let path = match version {
            Some(version) => path(id, &["versions", version, "inputs-schema"]),
            None => path(id, &["inputs-schema"]),
        };
        self.find(Call::get(&path)).await
    }

    /// A blueprint's versions, oldest first.
    pub async fn blueprint_versions(&self, id: &BlueprintId) -> Result<Vec<BlueprintVersion>> {
        let call = Call::get(&path(id, &["versions"])).query("$orderby", STABLE_ORDER);
        self.list(call, Paging::Offset).await
    }

    /// One version, with its content.
    pub async fn blueprint_version(
        &self,
        id: &BlueprintId,
        version: &str,
    ) -> Result<Option<BlueprintVersion>> {
        self.find(Call::get(&path(id, &["versions", version])).query("$select", "*")).await
    }

    /// Makes a version of the draft as it now is.
    pub async fn create_blueprint_version(
        &self,
        id: &BlueprintId,
        spec: &VersionSpec,
    ) -> Result<BlueprintVersion> {
        self.fetch(Call::post(&path(id, &["versions"])).json(json!(spec))).await
    }

    /// Releases a version to the catalog, or withdraws it.
    pub async fn set_released(&self, id: &BlueprintId, version: &str, release: bool) -> Result<()> {
        let action = if release { "release" } else { "unrelease" };
        self.send(&Call::post(&path(id, &["versions", version, "actions", action]))).await.map(drop)
    }
}

fn listing(project: Option<&ProjectId>) -> Call {
    let call = Call::get(&["blueprint", "api", "blueprints"]);
    call.each("projects", project).query("$orderby", STABLE_ORDER)
}

fn path<'a>(id: &'a BlueprintId, rest: &[&'a str]) -> Vec<&'a str> {
    [&["blueprint", "api", "blueprints", id.as_str()], rest].concat()
}
