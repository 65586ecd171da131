//! `vra_blueprint_version`.

use iac_core::Planned::{Known, Unknown, Unset};
use iac_core::backend::{
    Found, Intent, Operation, Reading, Recovery, Resource, Review, Schema, TerraformEntry,
    async_trait,
};
use iac_core::{Context, Error, Result, Set};

use super::blueprint::declarable;
use super::checks::{check_name, is_new, review_content};
use super::import_id::uuid;
use crate::api::{self, VersionSpec};
use crate::{BlueprintId, BlueprintRef, Connection, Content, Vra};

/// `vra_blueprint_version`: a snapshot of a blueprint, which deployments and the catalog use.
///
/// vRA can neither change nor delete a version. So another `version` publishes a new one and
/// leaves the old as it is, and destroying this resource only withdraws it from the catalog. A
/// version that exists with the same content is taken as it is.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct BlueprintVersion {
    /// The blueprint. [`blueprint`](BlueprintVersionBuilder::blueprint) sets this and `content`.
    #[iac(parent, identity)]
    pub blueprint_id: BlueprintId,
    /// What the blueprint's draft must hold when the version is made.
    pub content: Content,
    /// Such as `1.0.1`. Unset, it is the content's [fingerprint](Content::fingerprint), so that
    /// each edit makes a new version.
    #[iac(computed, identity)]
    pub version: Option<String>,
    /// Whether the catalog may offer it.
    #[iac(default = false)]
    pub release: bool,
    /// Free text. A change shows only in the next version.
    #[iac(write_only)]
    pub description: Option<String>,
    /// What is new in it. A change shows only in the next version.
    #[iac(write_only)]
    pub change_log: Option<String>,
}

impl<Id, Yaml> BlueprintVersionBuilder<Id, Yaml> {
    /// Makes it a version of `blueprint`, with the content declared there.
    pub fn blueprint(self, blueprint: &BlueprintRef) -> BlueprintVersionBuilder<Set, Set> {
        self.blueprint_id(blueprint.id()).content(blueprint.content())
    }
}

impl BlueprintVersion {
    fn name(&self) -> String {
        self.version.clone().unwrap_or_else(|| self.content.fingerprint())
    }

    async fn fetch(&self, api: &Connection) -> api::Result<Option<api::BlueprintVersion>> {
        api.client().blueprint_version(&self.blueprint_id, &self.name()).await
    }

    async fn snapshot(&self, api: &Connection) -> Result<api::BlueprintVersion> {
        let (client, id) = (api.client(), &self.blueprint_id);
        let draft = client.blueprint(id).await?.context("the blueprint has been deleted")?;
        if !holds(&draft.spec.content, &self.content) {
            return Err(Error::new("the blueprint's draft is not the content of this version")
                .with_detail("vRA can only make a version of the draft. Plan again."));
        }
        let spec = VersionSpec {
            version: self.name(),
            description: self.description.clone(),
            change_log: self.change_log.clone(),
            release: self.release,
        };
        match client.create_blueprint_version(id, &spec).await {
            Err(error) if error.is_uncertain() => {
                Ok(self.fetch(api).await.ok().flatten().ok_or(error)?)
            }
            outcome => Ok(outcome?),
        }
    }

    async fn set_released(&self, release: bool, api: &Connection) -> Result<()> {
        let outcome = api.client().set_released(&self.blueprint_id, &self.name(), release).await;
        let is_so = |found: Option<api::BlueprintVersion>| {
            found.is_some_and(|found| found.is_released()) == release
        };
        match outcome {
            Err(_) if self.fetch(api).await.is_ok_and(is_so) => Ok(()),
            outcome => Ok(outcome?),
        }
    }
}

/// A reply that leaves the content out says nothing against it.
fn holds(reported: &str, content: &Content) -> bool {
    reported.is_empty() || Content::unchecked(reported.to_owned()).means_the_same_as(content)
}

fn immutable(version: &str) -> Error {
    Error::new(format!("version {version:?} exists with other content, and versions are immutable"))
        .with_detail("Give a new `version`, or leave it unset to derive one from the content.")
}

#[async_trait]
impl Resource for BlueprintVersion {
    const TYPE_NAME: &'static str = "vra_blueprint_version";
    const IMPORT_FORMS: &'static [&'static str] = &["BLUEPRINT_UUID/VERSION"];
    // The provider's importer leaves out the blueprint, without which it cannot read a version.
    const TERRAFORM_IMPORTS: bool = false;
    type Provider = Vra;

    fn review(planned: &BlueprintVersionPlan, review: &mut Review<'_, Self>) {
        check_name(review, Self::VERSION, &planned.version);
        match (&planned.version, &planned.content) {
            (Unset, Known(content)) => review.set(Self::VERSION, content.fingerprint()),
            (Unset, Unknown) => review.set_unknown(Self::VERSION),
            (Known(name), _)
                if name.contains(['/', '\\', ';', '%']) || name.trim_matches('.').is_empty() =>
            {
                let problem = format!("{name:?} cannot stand in a URL; write it like 1.0.1");
                review.error(Self::VERSION, problem);
            }
            _ => {}
        }
        let Some(prior) = review.prior() else { return };
        review_content(review, Self::CONTENT, &planned.content, Some(&prior.content));
        review.note(Self::VERSION, "a new version; the old one stays");
        if !is_new(review, Self::VERSION) && !is_new(review, Self::BLUEPRINT_ID) {
            if planned.content.known().is_some() && is_new(review, Self::CONTENT) {
                review.error(Self::CONTENT, immutable(&prior.name()));
            }
            for field in [Self::DESCRIPTION, Self::CHANGE_LOG] {
                review.note(field, "kept for the next version, since this one is immutable");
            }
        }
    }

    async fn check(
        planned: &BlueprintVersionPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        if let (Known(id), Known(name), Known(content)) =
            (&planned.blueprint_id, &planned.version, &planned.content)
            && is_new(review, Self::VERSION)
            && let Some(found) = api.client().blueprint_version(id, name).await?
        {
            if !holds(&found.content, content) {
                review.error(Self::VERSION, immutable(name));
            } else if found.is_released() && planned.release != Known(true) {
                let warning = format!(
                    "version {name:?} exists and is released, and without `release(true)` this \
                     withdraws it from the catalog"
                );
                review.warn(Self::RELEASE, warning);
            }
        }
        Ok(())
    }

    async fn create(&self, api: &Connection, _: &Operation) -> Result<Self> {
        let found = match self.fetch(api).await? {
            Some(found) => found,
            None => self.snapshot(api).await?,
        };
        if !holds(&found.content, &self.content) {
            return Err(immutable(&self.name()));
        }
        if found.is_released() != self.release {
            self.set_released(self.release, api).await?;
        }
        Ok(self.clone())
    }

    async fn read(&self, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        let Some(found) = api.believed(self.fetch(api).await?)? else { return Ok(None) };
        let release = found.is_released();
        let content = match found.content {
            text if text.is_empty() => self.content.clone(),
            text => Content::observed(text, &self.content),
        };
        Ok(Some(Self { release, content, ..self.clone() }))
    }

    async fn update(&self, _: &Self, api: &Connection, op: &Operation) -> Result<Self> {
        self.create(api, op).await
    }

    async fn delete(&self, api: &Connection, _: &Operation) -> Result<()> {
        if self.release { self.set_released(false, api).await } else { Ok(()) }
    }

    async fn recover(&self, api: &Connection, intent: &Intent) -> Result<Recovery<Self>> {
        let found = self.read(api, intent.reading()).await?;
        let ours = found.filter(|found| found.content == self.content);
        Ok(ours.map_or(Recovery::Absent, Recovery::Ours))
    }

    async fn import(id: &str, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        let Some((blueprint, version)) = id.split_once('/') else { return Ok(None) };
        let Some(blueprint_id) = uuid(blueprint).map(BlueprintId::new) else { return Ok(None) };
        let found = api.client().blueprint_version(&blueprint_id, version).await?;
        Ok(found.map(|found| Self {
            blueprint_id,
            release: found.is_released(),
            content: Content::unchecked(found.content),
            version: Some(found.version),
            description: Some(found.description),
            change_log: Some(found.change_log),
        }))
    }

    async fn adopt(
        entry: TerraformEntry<'_>,
        api: &Connection,
        reading: &Reading,
    ) -> Result<Option<Self>> {
        let id = format!("{}/{}", entry.text("blueprint_id")?, entry.text("version")?);
        Self::import(&id, api, reading).await
    }

    async fn import_id(&self, _: &Connection) -> Result<Option<String>> {
        Ok(Some(format!("{}/{}", self.blueprint_id, self.name())))
    }

    async fn discover(api: &Connection) -> Result<Vec<Found>> {
        let mut found = Vec::new();
        for api::Blueprint { id, spec, .. } in declarable(api).await? {
            for api::BlueprintVersion { version, .. } in
                api.client().blueprint_versions(&id).await?
            {
                found.push(Found::new(
                    format!("{id}/{version}"),
                    format!("{} {version}", spec.name),
                ));
            }
        }
        Ok(found)
    }
}
