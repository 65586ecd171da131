//! The `pg` backend's settings. Nothing here connects.

use iac_core::store::PostgresConfig;

use super::*;
use crate::harness::assert_has;

#[test]
fn a_bad_connection_string_is_explained_and_never_quoted() {
    for (text, complaint) in [
        ("postgres://ops:a/MARKER@127.0.0.1/lab", "%2F"),
        ("postgres://ops:a?MARKER@127.0.0.1/lab", "%3F"),
        ("postgres://ops:MARKER@127.0.0.1:x/lab", "port"),
        ("postgres://ops:MARKER@127.0.0.1/lab?ssl_mode=disable", "Did you mean \"sslmode\"?"),
        ("mysql://ops:MARKER@127.0.0.1/lab", "neither"),
        ("password=a MARKER host=127.0.0.1", "unknown parameter"),
        ("password='MARKER", "not closed"),
        ("password=MARKER sslmode=yes", "verify-full"),
        ("password=MARKER sslmode=verify-ca", "give sslrootcert"),
        ("password=MARKER sslrootcert=missing.pem", "missing.pem"),
        ("password=MARKER sslcert=client.pem", "go together"),
    ] {
        let config = StoreConfig::new("pg").set("conn_str", text.replace("MARKER", MARKER));
        assert_has(refused(config), &[complaint]);
    }
    assert_has(refused(StoreConfig::new("pg")), &["\"conn_str\", or PG_CONN_STR"]);
    let config = PostgresConfig::new(format!("password={MARKER}")).password(MARKER);
    assert_discreet(format!("{config:?} {}", config.open().unwrap()));
    assert_has(config.schema_name("x".repeat(64)).open().err().unwrap(), &["63 bytes"]);
}

#[test]
fn variables_fill_in_what_the_string_leaves_out() {
    let config = StoreConfig::new("pg")
        .env("PG_CONN_STR", "postgres://127.0.0.1")
        .env("PGHOST", "overruled")
        .env("PGPORT", "5433")
        .env("PGDATABASE", "lab")
        .env("PG_SCHEMA_NAME", "web");
    let shown = config.open().unwrap().to_string();
    assert_eq!(shown, "postgres://127.0.0.1:5433/lab (web.states, workspace default)");
}
