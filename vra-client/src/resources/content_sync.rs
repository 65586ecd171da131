//! `vra_content_sync`.

use iac_core::backend::{
    Intent, Operation, Reading, Recovery, Resource, Review, Schema, Verb, async_trait,
};
use iac_core::text::printable;
use iac_core::{Diagnostic, Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::import_id::uuid;
use crate::api::{self, SyncRequest, SyncRequestId, SyncStatus, patiently};
use crate::{Connection, ContentSourceId, ProjectId, Vra};

/// `vra_content_sync`: has vRA read blueprints from Git, and waits for the result.
///
/// It runs when it is created and whenever a field changes, so give `triggers` something like the
/// commit. Each file that vRA refuses is an error, and the next apply syncs again.
///
/// ```
/// use iac_core::prelude::*;
/// use vra_client::{ContentSync, Vra, data};
///
/// fn stack(s: &Scope, commit: &String) -> Result<()> {
///     s.provider(Vra::from_env());
///     let project = s.data("platform", data::Project::named("platform"));
///     let sync = s.resource("git", ContentSync::builder().project_ids([project.id()]).triggers(commit));
///     let web = s.depends_on(&sync).data("web", data::Blueprint::named("web"));
///     s.output("blueprint", web.id());
///     Ok(())
/// }
/// ```
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct ContentSync {
    /// The one source to sync.
    pub source_id: Option<ContentSourceId>,
    /// Or the projects whose sources are all synced.
    #[iac(unordered)]
    pub project_ids: Option<Vec<ProjectId>>,
    /// Any value. A change syncs again.
    #[iac(json)]
    pub triggers: Option<Json>,
    /// The files that the last sync read.
    #[iac(output)]
    pub files: Vec<String>,
}

/// The syncs that were started, and for which declaration.
#[derive(Serialize, Deserialize)]
struct Started {
    requests: Vec<SyncRequestId>,
    source_id: Option<ContentSourceId>,
    project_ids: Option<Vec<ProjectId>>,
    triggers: Option<Json>,
}

impl Started {
    /// The requests, once all have ended.
    async fn ended(&self, api: &Connection) -> api::Result<Option<Vec<SyncRequest>>> {
        let mut ended = Vec::new();
        for id in &self.requests {
            match api.client().sync_request(id).await? {
                request if request.status == SyncStatus::Running => return Ok(None),
                request => ended.push(request),
            }
        }
        Ok(Some(ended))
    }

    /// The resource, and what failed.
    async fn outcome(
        self,
        ended: Vec<SyncRequest>,
        api: &Connection,
    ) -> Result<(ContentSync, Vec<Diagnostic>)> {
        let (mut files, mut failures) = (Vec::new(), Vec::new());
        let failure = |text: String| Diagnostic::error(printable(&text));
        for request in ended {
            if request.status == SyncStatus::Failed {
                failures.push(failure(format!("the sync failed: {}", request.message)));
            }
            for file in api.client().synced_files(&request.request_id).await? {
                let path = if file.path.is_empty() { &file.name } else { &file.path };
                if file.has_failed() {
                    failures.push(failure(format!("{path}: {}", file.details.join("; "))));
                }
                files.push(path.clone());
            }
        }
        files.sort();
        let Self { source_id, project_ids, triggers, .. } = self;
        Ok((ContentSync { source_id, project_ids, triggers, files }, failures))
    }
}

#[async_trait]
impl Resource for ContentSync {
    const TYPE_NAME: &'static str = "vra_content_sync";
    const IMPORT_FORMS: &'static [&'static str] = &["SOURCE_UUID", "PROJECT_UUID,PROJECT_UUID"];
    const TERRAFORM_SOURCE: Option<&'static str> = None;
    type Provider = Vra;

    fn review(planned: &ContentSyncPlan, review: &mut Review<'_, Self>) {
        if planned.source_id.is_unset() == planned.project_ids.is_unset() {
            review.error(Self::SOURCE_ID, "give either `source_id` or `project_ids`");
        } else if planned.project_ids.known().is_some_and(Vec::is_empty) {
            review.error(Self::PROJECT_IDS, "name at least one project");
        }
        if !review.changes().is_empty() {
            review.set_unknown(Self::FILES);
        }
    }

    async fn create(&self, api: &Connection, op: &Operation) -> Result<Self> {
        let Self { source_id, project_ids, triggers, .. } = self.clone();
        let requests = match &source_id {
            Some(source) => vec![api.client().sync_source(source).await?],
            None => api.client().sync_projects(project_ids.as_deref().unwrap_or_default()).await?,
        };
        if requests.is_empty() {
            return Err("there is nothing to sync: these projects have no content source".into());
        }
        let requests = requests.into_iter().map(|request| request.request_id).collect();
        let started = Started { requests, source_id, project_ids, triggers };
        op.checkpoint(&started).await?;
        op.progress("waiting for the sync");
        let ended = patiently(op.timeout(), "the sync", || started.ended(api)).await?;
        let (synced, failures) = started.outcome(ended, api).await?;
        Error::check(failures).map(|()| synced)
    }

    async fn read(&self, _: &Connection, _: &Reading) -> Result<Option<Self>> {
        Ok(Some(self.clone()))
    }

    async fn update(&self, prior: &Self, api: &Connection, op: &Operation) -> Result<Self> {
        if op.changes().is_empty() { Ok(prior.clone()) } else { self.create(api, op).await }
    }

    async fn delete(&self, _: &Connection, _: &Operation) -> Result<()> {
        Ok(())
    }

    async fn recover(&self, api: &Connection, intent: &Intent) -> Result<Recovery<Self>> {
        let as_before = match intent.verb() {
            Verb::Update => Recovery::Ours(self.clone()),
            Verb::Create | Verb::Delete => Recovery::Absent,
        };
        let Some(started) = intent.checkpoint::<Started>()? else { return Ok(as_before) };
        let ended = match started.ended(api).await {
            Ok(Some(ended)) => ended,
            Ok(None) => return Ok(Recovery::Running("the sync".to_owned())),
            Err(error) if error.is_not_found() => return Ok(as_before),
            Err(error) => return Err(error.into()),
        };
        let (synced, failures) = started.outcome(ended, api).await?;
        Ok(if failures.is_empty() { Recovery::Ours(synced) } else { as_before })
    }

    /// Takes the sources as synced, so that the first sync comes with the next change.
    async fn import(id: &str, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        let Some(ids) = id.split(',').map(uuid).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        let synced = Self { source_id: None, project_ids: None, triggers: None, files: Vec::new() };
        if let [only] = ids.as_slice()
            && let Some(source) = api.client().content_source(&ContentSourceId::new(only)).await?
        {
            return Ok(Some(Self { source_id: Some(source.id), ..synced }));
        }
        let (ids, projects) =
            (Vec::from_iter(ids.into_iter().map(ProjectId::new)), api.client().projects().await?);
        let all_exist = ids.iter().all(|id| projects.iter().any(|project| project.id == *id));
        Ok(all_exist.then_some(Self { project_ids: Some(ids), ..synced }))
    }

    async fn align(&self, planned: &ContentSyncPlan, _: &Connection) -> Result<Option<Self>> {
        Ok(Some(Self { triggers: planned.triggers.known().cloned(), ..self.clone() }))
    }

    async fn import_id(&self, _: &Connection) -> Result<Option<String>> {
        let projects: Vec<_> = self.project_ids.iter().flatten().map(ProjectId::as_str).collect();
        Ok(Some(self.source_id.as_ref().map_or_else(|| projects.join(","), ToString::to_string)))
    }
}
