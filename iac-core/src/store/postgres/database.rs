//! Connections, and Terraform's table.

use std::fmt;
use std::time::Duration;

use tokio_postgres::error::SqlState;
use tokio_postgres::types::ToSql;
use tokio_postgres::{Client, Config, Row};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::{Context, Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// The server cuts a longer name short, so that two could become one.
const LONGEST_NAME: usize = 63;
/// The key of the lock under which tables are created. `IF NOT EXISTS` fails in a race.
const SETUP_KEY: i64 = i64::from_be_bytes(*b"iacsetup");

pub(super) struct Database {
    /// The server and the database, for messages.
    pub place: String,
    pub config: Config,
    pub tls: MakeRustlsConnect,
    pub table: Table,
}

impl Database {
    /// Others can see `label` for as long as the connection lasts.
    pub(super) async fn connect(&self, label: &str) -> Result<Client> {
        let mut config = self.config.clone();
        let patience = config
            .get_connect_timeout()
            .map_or(CONNECT_TIMEOUT, |given| CONNECT_TIMEOUT.max(*given));
        let connecting = config.application_name(label).connect(self.tls.clone());
        let connected = tokio::time::timeout(patience, connecting).await.ok();
        let (client, connection) =
            connected.context("the server did not answer in time")?.map_err(explain)?;
        // It ends with the client, which reports any fault of it.
        tokio::spawn(connection);
        Ok(client)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Table {
    pub schema: String,
    pub name: String,
    pub index: String,
    pub creates_schema: bool,
    pub creates_table: bool,
    pub creates_index: bool,
}

impl Table {
    pub(super) fn check(&self) -> Result<()> {
        let is_unfit =
            |name: &&String| name.is_empty() || name.len() > LONGEST_NAME || name.contains('\0');
        match [&self.schema, &self.name, &self.index].into_iter().find(is_unfit) {
            Some(name) => {
                Err(format!("{name:?} is not a PostgreSQL name of 1 to {LONGEST_NAME} bytes")
                    .into())
            }
            None => Ok(()),
        }
    }

    /// Does nothing if it is there, so that a role needs no right to create.
    pub(super) async fn create(&self, client: &Client) -> Result<()> {
        let look = "SELECT to_regclass($1) IS NOT NULL, to_regnamespace($2) IS NOT NULL,
                           to_regclass('public.global_states_id_seq') IS NOT NULL";
        let (schema, index) = (quoted(&self.schema), quoted(&self.index));
        let found = client.query_one(look, &[&self.to_string(), &schema]).await.map_err(explain)?;
        let has = |column: usize| found.try_get::<_, bool>(column).map_err(explain);
        if has(0)? {
            return Ok(());
        }
        let steps = [
            (true, format!("SELECT pg_advisory_xact_lock({SETUP_KEY})")),
            (self.creates_schema && !has(1)?, format!("CREATE SCHEMA IF NOT EXISTS {schema}")),
            (
                self.creates_table && !has(2)?,
                "CREATE SEQUENCE IF NOT EXISTS public.global_states_id_seq AS bigint".to_owned(),
            ),
            (
                self.creates_table,
                format!(
                    "CREATE TABLE IF NOT EXISTS {self} (
                        id bigint NOT NULL DEFAULT nextval('public.global_states_id_seq') PRIMARY KEY,
                        name text UNIQUE,
                        data text)"
                ),
            ),
            (self.creates_index, format!("CREATE UNIQUE INDEX IF NOT EXISTS {index} ON {self} (name)")),
        ];
        let wanted: Vec<_> =
            steps.into_iter().filter_map(|(wanted, step)| wanted.then_some(step)).collect();
        // One batch is one transaction.
        let created = client.batch_execute(&wanted.join(";")).await.map_err(explain);
        created.context(format_args!("cannot create the table {self}"))
    }
}

/// As it stands in SQL.
impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", quoted(&self.schema), quoted(&self.name))
    }
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// A table that has not been created yet has no rows.
pub(super) async fn rows(
    client: &Client,
    query: &str,
    values: &[&(dyn ToSql + Sync)],
) -> Result<Vec<Row>> {
    match client.query(query, values).await {
        Err(error) if error.code() == Some(&SqlState::UNDEFINED_TABLE) => Ok(Vec::new()),
        rows => rows.map_err(explain),
    }
}

/// Leaves out a server's detail, which can quote the row and so the state.
pub(super) fn explain(error: tokio_postgres::Error) -> Error {
    match error.as_db_error() {
        Some(refusal) => Error::new(refusal.message()),
        None if error.to_string().contains("TLS") => Error::from_cause(&error).with_detail(
            "Check sslmode and sslrootcert. Without sslmode, TLS is required, as in Terraform.",
        ),
        None => Error::from_cause(&error),
    }
}
