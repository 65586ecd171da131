//! State in PostgreSQL: a row for each workspace.

mod advisory;
pub(super) mod config;
mod database;
mod parameters;
mod tls;

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use sha2::{Digest, Sha256};
use tokio_postgres::Client;
use tokio_postgres::error::Severity;
use tokio_postgres::types::ToSql;

use self::database::{Database, explain, rows};
use super::{DEFAULT_WORKSPACE, Lease, LockInfo, Store, Stored, workspace};
use crate::{Context, Result};

const READER_LABEL: &str = "iac-core";

/// Has the server drop the lock of a machine that is gone within two minutes, and keep that of a
/// run that is only waiting.
const SESSION: &str = "SELECT set_config(name, value, false) FROM pg_settings JOIN (VALUES
    ('tcp_keepalives_idle', '60'), ('tcp_keepalives_interval', '10'), ('tcp_keepalives_count', '6'),
    ('idle_session_timeout', '0')) AS wanted (name, value) USING (name)";

#[derive(Clone)]
struct PostgresStore {
    database: Arc<Database>,
    workspace: String,
}

impl PostgresStore {
    /// `None` if there is no row.
    async fn snapshot(&self, client: &Client) -> Result<Option<String>> {
        let query =
            format!("SELECT coalesce(data, '') FROM {} WHERE name = $1", self.database.table);
        let found = rows(client, &query, &[&self.workspace]).await?;
        found.first().map(|row| row.try_get(0).map_err(explain)).transpose()
    }

    /// The connection that holds the lock, or else who does.
    async fn take_lock(&self, info: &LockInfo) -> Result<Result<Client, Option<LockInfo>>> {
        let table = &self.database.table;
        let client = self.database.connect(&advisory::label(info)).await?;
        client.batch_execute(SESSION).await.map_err(explain)?;
        table.create(&client).await?;
        let Some(key) = advisory::take(&client, table, &self.workspace).await? else {
            return Ok(Ok(client));
        };
        // That it is held is what matters, even where a role may not see by whom.
        let holder = advisory::holder(&client, key).await.unwrap_or_default();
        advisory::release(client).await;
        Ok(Err(holder))
    }
}

impl fmt::Display for PostgresStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Database { place, table, .. } = &*self.database;
        write!(f, "{place} ({}.{}, workspace {})", table.schema, table.name, self.workspace)
    }
}

#[async_trait]
impl Store for PostgresStore {
    async fn read(&self) -> Result<Stored> {
        let read = async { self.snapshot(&self.database.connect(READER_LABEL).await?).await };
        let snapshot = read.await.context(format_args!("cannot read {self}"))?;
        Ok(Stored::new(snapshot.unwrap_or_default().into(), Vec::new()))
    }

    async fn lock(&self, info: &LockInfo) -> Result<Box<dyn Lease>> {
        match self.take_lock(info).await.context(format_args!("cannot lock {self}"))? {
            Ok(client) => Ok(Box::new(PostgresLease { store: self.clone(), client, seen: None })),
            Err(holder) => Err(LockInfo::contention(holder.as_ref())),
        }
    }

    async fn force_unlock(&self, _: &str) -> Result<()> {
        super::lock_info::refuse_force(self).await
    }

    fn workspace(&self, name: &str) -> Result<Arc<dyn Store>> {
        workspace::named(name)?;
        Ok(Arc::new(Self { workspace: name.to_owned(), ..self.clone() }))
    }

    async fn workspaces(&self) -> Result<Vec<String>> {
        let query = format!("SELECT name FROM {}", self.database.table);
        let list = async { rows(&self.database.connect(READER_LABEL).await?, &query, &[]).await };
        let found = list.await.context(format_args!("cannot list the workspaces of {self}"))?;
        Ok(workspace::listed(found.iter().filter_map(|row| row.try_get(0).ok())))
    }
}

/// Writes on the connection that holds the lock, so a run without the lock cannot write at all.
struct PostgresLease {
    store: PostgresStore,
    client: Client,
    /// The digest of the row as we last read or wrote it, once we have.
    seen: Option<Option<Vec<u8>>>,
}

impl PostgresLease {
    async fn fetch(&mut self) -> Result<Option<String>> {
        let snapshot = self.store.snapshot(&self.client).await?;
        self.seen = Some(snapshot.as_deref().map(digest));
        Ok(snapshot)
    }

    async fn replace(&mut self, snapshot: Vec<u8>) -> Result<()> {
        let data = String::from_utf8(snapshot).ok().context("a snapshot has to be text")?;
        if self.seen.is_none() {
            self.fetch().await?;
        }
        let (table, name) = (&self.store.database.table, &self.store.workspace);
        let is_held = advisory::is_held(table, name);
        if let Some(Some(seen)) = &self.seen {
            let update = format!(
                "UPDATE {table} SET data = $2 WHERE name = $1 AND {is_held}
                 AND sha256(convert_to(coalesce(data, ''), 'UTF8')) = $3"
            );
            self.change_row(&update, &[name, &data, seen]).await?;
        } else {
            // The new row is locked before anyone can see it.
            let insert = format!(
                "INSERT INTO {table} (name, data) SELECT $1, $2 WHERE {is_held}
                 ON CONFLICT (name) DO NOTHING RETURNING pg_advisory_lock(id)"
            );
            self.change_row(&insert, &[name, &data]).await?;
            advisory::end_creation(&self.client, table).await?;
        }
        self.seen = Some(Some(digest(&data)));
        Ok(())
    }

    async fn change_row(&self, statement: &str, values: &[&(dyn ToSql + Sync)]) -> Result<()> {
        match self.client.execute(statement, values).await {
            Ok(0) => Err(LockInfo::lost("something else has written the state").with_detail(
                "A pooler in transaction mode has the same effect: connect without it.",
            )),
            Ok(_) => Ok(()),
            Err(error) => {
                let severity = error.as_db_error().and_then(|refusal| refusal.parsed_severity());
                if error.is_closed() || self.client.is_closed() || severity == Some(Severity::Fatal)
                {
                    return Err(LockInfo::lost("its connection has ended"));
                }
                Err(explain(error))
            }
        }
    }
}

fn digest(data: &str) -> Vec<u8> {
    Sha256::digest(data).to_vec()
}

#[async_trait]
impl Lease for PostgresLease {
    async fn read(&mut self) -> Result<Stored> {
        let snapshot = self.fetch().await.context(format_args!("cannot read {}", self.store))?;
        Ok(Stored::new(snapshot.unwrap_or_default().into(), Vec::new()))
    }

    async fn write(&mut self, snapshot: Vec<u8>) -> Result<()> {
        self.replace(snapshot).await.context(format_args!("cannot write {}", self.store))
    }

    async fn delete_workspace(&mut self) -> Result<()> {
        let PostgresStore { database, workspace: name } = &self.store;
        if name == DEFAULT_WORKSPACE {
            return Err(workspace::default_stays());
        }
        let delete = format!("DELETE FROM {} WHERE name = $1", database.table);
        let deleted = self.client.execute(&delete, &[name]).await.map(drop).map_err(explain);
        deleted.context(format_args!("cannot delete {}", self.store))
    }

    async fn release(self: Box<Self>) -> Result<()> {
        advisory::release(self.client).await;
        Ok(())
    }
}
