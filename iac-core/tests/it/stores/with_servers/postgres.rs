//! A real PostgreSQL.

use iac_core::store::conformance::Suite;
use iac_core::store::{LockInfo, PostgresConfig};
use serde_json::{Value as Json, json};
use tokio_postgres::{Client, NoTls};

use super::{fresh_name, given, processes};
use crate::harness::assert_has;
use crate::stores::opentofu::{Tofu, share_workspaces, take_turns};
use crate::stores::{MARKER, assert_discreet, config, hold, lock_error, open, scenarios, state};

fn url(user: &str, database: &str) -> String {
    let (password, port) = (given("PASSWORD"), given("POSTGRES_PORT"));
    format!("postgres://{user}:{password}@127.0.0.1:{port}/{database}?sslmode=disable")
}

async fn connect(database: &str) -> Client {
    let (client, connection) =
        tokio_postgres::connect(&url("tester", database), NoTls).await.unwrap();
    tokio::spawn(connection);
    client
}

/// Each test has its own, since Terraform's creation lock covers a whole database.
struct Database {
    name: String,
    admin: Client,
    settings: Json,
}

impl Database {
    async fn new() -> Self {
        let name = fresh_name();
        connect("postgres").await.batch_execute(&format!("CREATE DATABASE {name}")).await.unwrap();
        Self {
            admin: connect(&name).await,
            settings: json!({ "conn_str": url("tester", &name) }),
            name,
        }
    }

    async fn run(&self, sql: &str) {
        self.admin.batch_execute(sql).await.unwrap();
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn it_conforms_whatever_the_schema_is_called() {
    let config = config("pg", &Database::new().await.settings);
    for schema in ["terraform_remote_state", "Lab \"1\"; DROP SCHEMA public; -- $1"] {
        let store = config.clone().set("schema_name", schema).open().unwrap();
        Suite::new(store).without_force_unlock().run().await;
    }
}

/// They also race to create the table and the row.
#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn eight_racing_applies_take_turns() {
    let database = Database::new().await;
    scenarios::eight_racing_applies(|| open("pg", &database.settings)).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_run_whose_connection_has_ended_cannot_write() {
    let database = Database::new().await;
    let store = open("pg", &database.settings);
    let mut stale = hold(&*store).await;
    stale.write(state(1)).await.unwrap();
    let holders =
        "pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'iac %'";
    database.run(&format!("SELECT pg_terminate_backend(pid, 60000) FROM {holders}")).await;
    let mut next = hold(&*store).await;
    next.write(state(2)).await.unwrap();
    assert!(stale.write(state(3)).await.unwrap_err().is_lock_lost());
    assert_eq!(store.read().await.unwrap().snapshot(), state(2));

    database.run("UPDATE terraform_remote_state.states SET data = 'without the lock'").await;
    assert!(next.write(state(4)).await.unwrap_err().is_lock_lost());
    assert_eq!(store.read().await.unwrap().snapshot(), b"without the lock");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_role_that_may_create_nothing_can_work_and_sees_who_holds_the_lock() {
    let database = Database::new().await;
    let (role, store) = (&database.name, open("pg", &database.settings));
    database.run(&format!("CREATE ROLE {role} LOGIN PASSWORD '{}'", given("PASSWORD"))).await;
    let limited = PostgresConfig::new(url(role, &database.name)).open().unwrap();
    assert_has(lock_error(&*limited).await, &["cannot create the table", "permission denied"]);

    let info = LockInfo::new("OperationTypeApply");
    let lease = store.lock(&info).await.unwrap();
    database
        .run(&format!(
            "GRANT USAGE ON SCHEMA terraform_remote_state TO {role};
             GRANT USAGE ON public.global_states_id_seq TO {role};
             GRANT SELECT, INSERT, UPDATE ON terraform_remote_state.states TO {role}"
        ))
        .await;
    assert_has(lock_error(&*limited).await, &[&info.created, "Apply"]);
    // A workspace that has no row yet stops no other.
    hold(&*limited.workspace("other").unwrap()).await;
    lease.release().await.unwrap();
    scenarios::apply_chain(limited, 2).await;
}

/// The server's certificate names `localhost`. The role `encrypted` is let in only over TLS, and
/// `certified` only with its certificate.
#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn tls_is_as_strict_as_sslmode_asks() {
    let (port, folder) = (given("POSTGRES_PORT"), given("CERTIFICATES"));
    for (parameters, complaint) in [
        ("sslmode=disable", Some("no encryption")),
        ("", None),
        ("sslmode=prefer", None),
        ("sslmode=require channel_binding=require", None),
        ("sslmode=require sslrootcert=DIR/other-ca.crt", Some("UnknownIssuer")),
        ("sslmode=verify-ca sslrootcert=DIR/ca.crt", None),
        ("sslmode=verify-ca sslrootcert=DIR/other-ca.crt", Some("UnknownIssuer")),
        ("sslmode=verify-full sslrootcert=DIR/ca.crt", Some("not valid for name")),
        ("sslmode=verify-full sslrootcert=DIR/ca.crt host=localhost", None),
        ("sslmode=verify-full host=localhost", Some("UnknownIssuer")),
        ("user=certified", Some("certificate")),
        ("user=certified sslcert=DIR/certified.crt sslkey=DIR/certified.key", None),
        ("password=MARKER", Some("password authentication failed")),
    ] {
        let text = format!(
            "host=127.0.0.1 hostaddr=127.0.0.1 port={port} dbname=postgres user=encrypted password={} {}",
            given("PASSWORD"),
            parameters.replace("MARKER", MARKER).replace("DIR", &folder)
        );
        match (PostgresConfig::new(text).open().unwrap().read().await, complaint) {
            (Ok(_), None) => {}
            (Err(error), Some(complaint)) => {
                assert_has(&error, &[complaint]);
                assert_discreet(error);
            }
            (outcome, _) => panic!("{parameters}: {outcome:?}"),
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL and tofu"]
async fn opentofu_shares_the_table_that_it_made() {
    let Database { settings, .. } = Database::new().await;
    let (tofu, store) = (Tofu::init("pg", &settings), open("pg", &settings));
    take_turns(&tofu, &store).await;
    share_workspaces(&tofu, &store).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL and tofu"]
async fn opentofu_is_kept_out_of_a_row_that_we_are_creating_in_our_table() {
    let Database { settings, .. } = Database::new().await;
    let store = open("pg", &settings);
    scenarios::apply_chain(store.clone(), 0).await;
    let tofu = Tofu::init("pg", &settings);
    let mut lease = hold(&*store.workspace("new").unwrap()).await;
    assert_has(tofu.error("workspace new new"), &["locked for workspace creation"]);

    lease.write(store.read().await.unwrap().snapshot().to_vec()).await.unwrap();
    tofu.ok("plan");
    tofu.ok("workspace select new");
    assert_has(tofu.error("plan"), &["already locked"]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn processes_migrate_race_and_die() {
    processes::migrate_race_and_die("pg", &Database::new().await.settings).await;
}
