//! `proxmox_backup_job`.

mod declaration;
mod options;
mod plan;

pub use declaration::*;
use iac_core::Result;
use iac_core::backend::{Operation, Review, async_trait};

use super::entry::{Entry, resource, send_difference};
use crate::Connection;
use crate::api::{self, Client, Params};
use crate::resources::omit;

resource!(BackupJob, "proxmox_backup_job", aliases: [], import: ["NAME"]);

#[async_trait]
impl Entry for BackupJob {
    const WHAT: &'static str = "backup job";
    const FILE: &'static str = "jobs.cfg";

    fn id(&self) -> String {
        self.name.clone()
    }

    fn is_well_formed(id: &str) -> bool {
        id.len() <= 50 && super::rules::is_plain_name(id)
    }

    fn options(&self) -> Params {
        options::encode(self)
    }

    fn review(planned: &BackupJobPlan, review: &mut Review<'_, Self>) {
        plan::review(planned, review);
    }

    async fn check(
        planned: &BackupJobPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        plan::check(planned, review, api).await
    }

    async fn check_delete(&self, api: &Connection) -> Result<Vec<String>> {
        plan::replacement_warnings(self, api).await
    }

    async fn fetch(id: &str, client: &Client) -> Result<Option<Self>> {
        Ok(client.backup_jobs().get(id).await?.map(options::decode))
    }

    async fn names(client: &Client) -> Result<Vec<String>> {
        Ok(client.backup_jobs().list().await?.into_iter().map(|job| job.id).collect())
    }

    fn omit_defaults(&mut self) {
        omit(&mut self.guests, Vec::new());
        omit(&mut self.exclude, Vec::new());
        omit(&mut self.mail_to, Vec::new());
        omit(&mut self.all, false);
        omit(&mut self.enabled, true);
        omit(&mut self.protected, false);
        omit(&mut self.repeat_missed, false);
        self.retention.iter_mut().for_each(|retention| omit(&mut retention.all, false));
    }

    async fn add(&self, client: &Client) -> api::Result<Self> {
        client.backup_jobs().create(&self.name, &self.options()).await.map(|()| self.clone())
    }

    async fn change(&self, prior: &Self, client: &Client, _: &Operation) -> api::Result<()> {
        // Proxmox takes `protected` and `notes-template` only together with the storage.
        send_difference(client.backup_jobs(), &self.name, (prior, self), &["storage"]).await
    }

    async fn remove(&self, client: &Client) -> api::Result<()> {
        client.backup_jobs().delete(&self.name).await
    }
}
