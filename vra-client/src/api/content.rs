//! Git content sources, and syncing blueprints from them.

use iac_core::backend::FromText;
use iac_core::text::choices;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::call::Call;
use super::page::Paging;
use super::{Client, ContentSourceId, IntegrationId, ProjectId, Result, SyncRequestId};

const SOURCES: [&str; 3] = ["content", "api", "sources"];

/// A kind of Git server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum GitHost {
    #[default]
    #[serde(rename = "com.gitlab")]
    GitLab,
    #[serde(rename = "com.github")]
    GitHub,
    #[serde(rename = "com.github.enterprise")]
    GitHubEnterprise,
    #[serde(rename = "org.bitbucket")]
    Bitbucket,
    /// One that this crate does not know. It cannot be written.
    #[serde(other)]
    Other,
}

impl GitHost {
    const IDS: [(Self, &str); 4] = [
        (Self::GitLab, "com.gitlab"),
        (Self::GitHub, "com.github"),
        (Self::GitHubEnterprise, "com.github.enterprise"),
        (Self::Bitbucket, "org.bitbucket"),
    ];
}

/// Reads vRA's id, such as `com.gitlab`, in any case.
impl FromText for GitHost {
    fn from_text(text: &str) -> iac_core::Result<Self> {
        let found = Self::IDS.into_iter().find(|(_, id)| id.eq_ignore_ascii_case(text));
        found.map(|(host, _)| host).ok_or_else(|| {
            iac_core::Error::new(format!("{text:?} is not a kind of Git server"))
                .with_detail(choices(text, Self::IDS.map(|(_, id)| id)))
        })
    }
}

/// A folder in Git that a project takes blueprints from.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct ContentSource {
    /// Its id.
    pub id: ContentSourceId,
    /// What it was created with. vRA cannot change it.
    #[serde(flatten)]
    pub spec: ContentSourceSpec,
}

/// A content source's settings.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct ContentSourceSpec {
    /// Its name.
    pub name: String,
    /// Free text.
    pub description: String,
    /// The project that gets the blueprints.
    pub project_id: ProjectId,
    /// The kind of server.
    pub type_id: GitHost,
    /// Whether vRA also syncs it by itself.
    pub sync_enabled: bool,
    /// Where the files are.
    pub config: Repository,
}

/// Where a content source's files are.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct Repository {
    /// The integration that holds the server's address and token.
    pub integration_id: IntegrationId,
    /// Such as `platform/blueprints`.
    pub repository: String,
    /// The branch.
    pub branch: String,
    /// A folder inside the repository.
    pub path: Option<String>,
    /// `BLUEPRINT`, `IMAGE`, `ABX_SCRIPTS` or `TERRAFORM_CONFIGURATION`.
    pub content_type: String,
}

/// One sync of one content source.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct SyncRequest {
    /// Its id.
    pub request_id: SyncRequestId,
    /// How far it is.
    #[serde(default)]
    pub status: SyncStatus,
    /// The server's remark.
    #[serde(default)]
    pub message: String,
}

/// How far a sync is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum SyncStatus {
    /// It has ended. Single files may have failed all the same.
    Completed,
    /// It has failed.
    Failed,
    /// There was nothing to do.
    Skipped,
    /// It is requested, started or processing.
    #[default]
    #[serde(other)]
    Running,
}

/// What a sync made of one file.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SyncedFile {
    /// Its path in the repository.
    #[serde(rename = "contentFullPath")]
    pub path: String,
    /// The name of the blueprint in it.
    #[serde(rename = "contentName")]
    pub name: String,
    /// The server's remarks.
    pub details: Vec<String>,
    status: String,
}

impl SyncedFile {
    /// Whether the file was not taken.
    pub fn has_failed(&self) -> bool {
        self.status.to_ascii_uppercase().contains("FAIL")
    }
}

impl Client {
    /// A project's content sources.
    pub async fn content_sources(&self, project: &ProjectId) -> Result<Vec<ContentSource>> {
        self.list(Call::get(&SOURCES).query("projectIds", project), Paging::Numbered).await
    }

    /// One content source.
    pub async fn content_source(&self, id: &ContentSourceId) -> Result<Option<ContentSource>> {
        self.find(Call::get(&[&SOURCES[..], &[id.as_str()]].concat())).await
    }

    /// Creates a content source.
    pub async fn create_content_source(&self, spec: &ContentSourceSpec) -> Result<ContentSource> {
        self.fetch(Call::post(&SOURCES).json(json!(spec))).await
    }

    /// Deletes a content source.
    pub async fn delete_content_source(&self, id: &ContentSourceId) -> Result<()> {
        self.remove(&[&SOURCES[..], &[id.as_str()]].concat()).await
    }

    /// Starts a sync of one source.
    pub async fn sync_source(&self, id: &ContentSourceId) -> Result<SyncRequest> {
        self.fetch(Call::post(&control(&["sync-requests"])).json(json!({"sourceId": id}))).await
    }

    /// Starts a sync of each source of these projects.
    pub async fn sync_projects(&self, projects: &[ProjectId]) -> Result<Vec<SyncRequest>> {
        #[derive(Deserialize)]
        struct Started {
            #[serde(default)]
            content: Vec<SyncRequest>,
        }

        // vRA would take an empty list to mean every project.
        if projects.is_empty() {
            return Ok(Vec::new());
        }
        let call = Call::post(&control(&["sync-all-requests"]));
        Ok(self.fetch::<Started>(call.json(json!({"projectIds": projects}))).await?.content)
    }

    /// One sync as it now is.
    pub async fn sync_request(&self, id: &SyncRequestId) -> Result<SyncRequest> {
        self.fetch(Call::get(&control(&["sync-requests", id.as_str()]))).await
    }

    /// What a sync made of each file.
    pub async fn synced_files(&self, id: &SyncRequestId) -> Result<Vec<SyncedFile>> {
        let call = Call::get(&control(&["sync-history"])).query("requestId", id);
        self.list(call, Paging::Numbered).await
    }
}

fn control<'a>(rest: &[&'a str]) -> Vec<&'a str> {
    [&["content", "api", "sourcecontrol"], rest].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_git_host_is_read_from_the_id_that_is_sent() {
        for (host, id) in GitHost::IDS {
            assert_eq!(json!(host), id);
            assert_eq!(GitHost::from_text(&id.to_uppercase()).unwrap(), host);
        }
        let refusal = GitHost::from_text("com.gitlub").unwrap_err().to_string();
        assert!(refusal.contains("not a kind of Git server") && refusal.contains("com.gitlab"));
    }
}
