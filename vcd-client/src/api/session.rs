//! Who is logged in, and with which rights.

use serde::Deserialize;

use super::listing::PAGE_SIZE;
use super::transport::segment;
use super::{Client, Named, Result, json};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Login {
    pub user: Named<String>,
    #[serde(default, deserialize_with = "json::or_default")]
    pub role_refs: Vec<Named<String>>,
}

impl Client {
    pub(crate) async fn login(&self) -> Result<Login> {
        self.get_as("1.0.0/sessions/current", json::decode).await
    }

    /// The names of a role's rights. Only administrators may read them.
    pub(crate) async fn rights(&self, role_id: &str) -> Result<Vec<String>> {
        let path = format!("1.0.0/roles/{}/rights", segment(role_id).replace("%3A", ":"));
        self.list_as(&path, "", PAGE_SIZE, |mut right| json::decode(right["name"].take())).await
    }
}
