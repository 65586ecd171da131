//! One type for each kind of id, so that one cannot stand for another.

use std::fmt;

use iac_core::backend::FromText;
use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(String);

        impl $name {
            /// An id as vRA gave it.
            pub fn new(id: impl Into<String>) -> Self {
                Self(id.into())
            }

            /// The id as text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }

        impl std::str::FromStr for $name {
            type Err = iac_core::Error;

            fn from_str(text: &str) -> iac_core::Result<Self> {
                Self::from_text(text)
            }
        }

        impl FromText for $name {
            fn from_text(text: &str) -> iac_core::Result<Self> {
                checked(text).map(Self::new)
            }
        }
    )*};
}

ids! {
    /// The id of a project.
    ProjectId;
    /// The id of a cloud zone.
    ZoneId;
    /// The id of a blueprint. Another kind of id in its place does not compile:
    ///
    /// ```compile_fail,E0277
    /// let project = vra_client::ProjectId::new("0b9f1c52-6a1e-4c47-9d0e-3f6a8b2c7d11");
    /// let _ = vra_client::Deployment::builder().blueprint_id(project);
    /// ```
    BlueprintId;
    /// The id of a request to deploy or plan a blueprint.
    BlueprintRequestId;
    /// The id of a catalog item. It differs from the id of the blueprint behind it.
    CatalogItemId;
    /// The id of a catalog source.
    CatalogSourceId;
    /// The id of an entitlement.
    EntitlementId;
    /// The id of a policy.
    PolicyId;
    /// The id of a deployment.
    DeploymentId;
    /// The id of a request on a deployment.
    RequestId;
    /// The id of an integration, such as a GitLab server.
    IntegrationId;
    /// The id of a Git content source.
    ContentSourceId;
    /// The id of one sync of a content source.
    SyncRequestId;
}

fn checked(text: &str) -> iac_core::Result<&str> {
    let id = text.trim();
    if id.is_empty() || !id.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_')) {
        return Err(iac_core::Error::new(format!("{text:?} is not an id"))
            .with_detail("To go by name, look the object up with a data source."));
    }
    Ok(id)
}
