//! How to reach a PostgreSQL database.

use std::sync::Arc;

use super::database::{Database, Table};
use super::parameters::{self, KNOWN, Parameters};
use super::{PostgresStore, tls};
use crate::store::settings::Settings;
use crate::store::{DEFAULT_WORKSPACE, Store, StoreConfig};
use crate::{Context, Result, Secret};

/// State in PostgreSQL, in the table and under the lock of Terraform's `pg` backend.
///
/// ```
/// use iac_core::store::PostgresConfig;
///
/// let store = PostgresConfig::new("postgres://ops@db.example.com/states?sslmode=verify-full")
///     .password("its password")
///     .schema_name("lab")
///     .open()?;
/// assert_eq!(store.to_string(), "postgres://db.example.com/states (lab.states, workspace default)");
/// # Ok::<(), iac_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct PostgresConfig {
    connection: Secret,
    defaults: Secret<Parameters>,
    password: Option<Secret>,
    table: Table,
}

impl PostgresConfig {
    /// Takes a `postgres://` URL or a list of `name=value`. It reads no environment.
    pub fn new(connection: impl Into<Secret>) -> Self {
        let table = Table {
            schema: "terraform_remote_state".to_owned(),
            name: "states".to_owned(),
            index: "states_by_name".to_owned(),
            creates_schema: true,
            creates_table: true,
            creates_index: true,
        };
        Self { connection: connection.into(), defaults: Secret::default(), password: None, table }
    }

    /// Takes `PG_CONN_STR`, `PG_SCHEMA_NAME` and libpq's variables, such as `PGPASSWORD`.
    pub fn from_env() -> Result<Self> {
        Self::from_settings(&mut StoreConfig::from_env("pg").reader())
    }

    /// The password, which then needs no escaping.
    pub fn password(self, password: impl Into<Secret>) -> Self {
        Self { password: Some(password.into()), ..self }
    }

    /// The schema that holds this stack's workspaces. The default is `terraform_remote_state`.
    pub fn schema_name(mut self, name: impl Into<String>) -> Self {
        self.table.schema = name.into();
        self
    }

    /// The table's name. The default is `states`, which is the only one that Terraform knows.
    pub fn table_name(mut self, name: impl Into<String>) -> Self {
        self.table.name = name.into();
        self
    }

    /// The store, in its default workspace. Nothing is sent yet.
    ///
    /// # Errors
    ///
    /// If the connection string is not valid, or a file that it names cannot be read.
    pub fn open(&self) -> Result<Arc<dyn Store>> {
        self.table.check()?;
        let database =
            self.database().context("the PostgreSQL connection string cannot be used")?;
        let workspace = DEFAULT_WORKSPACE.to_owned();
        Ok(Arc::new(PostgresStore { database: Arc::new(database), workspace }))
    }

    fn database(&self) -> Result<Database> {
        // So that a server that is gone is noticed in minutes, and not in hours.
        let usual = [
            ("host", "localhost"),
            ("keepalives_idle", "60"),
            ("keepalives_interval", "10"),
            ("tcp_user_timeout", "120"),
        ];
        let mut all: Parameters = usual.map(|(name, value)| (name.into(), value.into())).into();
        all.extend(self.defaults.expose().clone());
        all.extend(parameters::parse(self.connection.expose())?);
        all.extend(self.password.iter().map(|given| ("password".into(), given.expose().clone())));
        let tls = tls::connector(&mut all)?;
        let config =
            parameters::spell(&all).parse().map_err(|error| crate::Error::from_cause(&error))?;
        let part = |name, before| {
            all.get(name).map(|value| format!("{before}{value}")).unwrap_or_default()
        };
        Ok(Database {
            place: [part("host", "postgres://"), part("port", ":"), part("dbname", "/")].concat(),
            config,
            tls,
            table: self.table.clone(),
        })
    }

    pub(in crate::store) fn from_settings(s: &mut Settings<'_>) -> Result<Self> {
        let defaults: Parameters = KNOWN
            .iter()
            .filter_map(|(name, variable)| Some((name.to_string(), s.variable(&[variable])?)))
            .collect();
        let connection = if defaults.is_empty() {
            s.required("conn_str", &["PG_CONN_STR"])
        } else {
            s.text("conn_str", &["PG_CONN_STR"]).unwrap_or_default()
        };
        let mut config = Self { defaults: Secret::new(defaults), ..Self::new(connection) };
        let table = &mut config.table;
        for (field, name, variable) in [
            (&mut table.schema, "schema_name", "PG_SCHEMA_NAME"),
            (&mut table.name, "table_name", "PG_TABLE_NAME"),
            (&mut table.index, "index_name", "PG_INDEX_NAME"),
        ] {
            if let Some(given) = s.text(name, &[variable]) {
                *field = given;
            }
        }
        for (creates, name, variable) in [
            (&mut table.creates_schema, "skip_schema_creation", "PG_SKIP_SCHEMA_CREATION"),
            (&mut table.creates_table, "skip_table_creation", "PG_SKIP_TABLE_CREATION"),
            (&mut table.creates_index, "skip_index_creation", "PG_SKIP_INDEX_CREATION"),
        ] {
            *creates = s.flag(name, &[variable]) != Some(true);
        }
        s.finish().map(|()| config)
    }
}
