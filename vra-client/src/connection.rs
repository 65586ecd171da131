//! The client, and the facts that one run reads only once.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use iac_core::{Error, Result};
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::api::{Client, Source};
use crate::blueprint::InputSchema;
use crate::{DeploymentId, ProjectId};

/// What [`Vra`](crate::Vra) gives its resources. Use it to write one of your own.
#[derive(Debug)]
pub struct Connection {
    client: Client,
    organization: Option<String>,
    pub(crate) address_timeout: Duration,
    /// Since when this run has waited for the addresses of an earlier run's machines.
    pub(crate) address_waits: Mutex<HashMap<DeploymentId, Instant>>,
    projects: Mutex<HashSet<ProjectId>>,
    /// Only of versions, which cannot change.
    pub(crate) schemas: Mutex<HashMap<Source, InputSchema>>,
}

impl Connection {
    pub(crate) async fn open(client: Client, address_timeout: Duration) -> Result<Self> {
        let organization = client.organization_id().await?;
        let (address_waits, projects, schemas) = Default::default();
        Ok(Self { client, organization, address_timeout, address_waits, projects, schemas })
    }

    /// The API client.
    pub fn client(&self) -> &Client {
        &self.client
    }

    pub(crate) fn organization(&self) -> Option<&str> {
        self.organization.as_deref()
    }

    /// Passes on the reading of an object in state. Where the user sees no project at all, "not
    /// found" more likely means the wrong organisation or lost rights than a deleted object.
    pub(crate) fn believed<T>(&self, found: Option<T>) -> Result<Option<T>> {
        if found.is_some() || self.organization.is_some() {
            return Ok(found);
        }
        Err(Error::new("vRA does not find it, but this user can see no project there either")
            .with_detail(
                "Check the URL, the organisation and the user's projects. If it really is gone, \
                 drop it with `state rm ADDRESS`.",
            ))
    }

    /// An error that lists the projects, if `id` is none of them.
    pub(crate) async fn unknown_project(&self, id: &ProjectId) -> Result<Option<Error>> {
        let mut known = self.projects.lock().await;
        if known.contains(id) {
            return Ok(None);
        }
        // Read anew, since this run may have created it.
        let projects = self.client.projects().await?;
        known.extend(projects.iter().map(|project| project.id.clone()));
        let listed: Vec<String> = projects
            .iter()
            .map(|project| format!("{} ({})", project.spec.name, project.id))
            .collect();
        Ok((!known.contains(id)).then(|| {
            Error::new(format!("this user sees no project with the id {:?}", id.as_str()))
                .with_detail(iac_core::text::choices("", listed.iter().map(String::as_str)))
                .with_detail("To go by name, use `data::Project`.")
        }))
    }
}
