//! The advisory locks by which runs exclude each other. All end with their connection.
//!
//! Terraform locks the id of the workspace's row. While there is no row it holds a creation lock,
//! which stops every other workspace as well. We hold that one shared, so that it stops only
//! Terraform, and keep our own runs apart by a lock on the workspace's name.

use sha2::{Digest, Sha256};
use tokio_postgres::Client;

use super::database::{Table, explain};
use crate::Result;
use crate::store::LockInfo;

const TERRAFORM_CREATION_KEY: i64 = -1;
const LABEL_MARK: &str = "iac";

/// Takes the workspace's locks, or returns the key of one that someone else has.
pub(super) async fn take(client: &Client, table: &Table, workspace: &str) -> Result<Option<i64>> {
    let own = name_key(table, workspace);
    if !try_lock(client, "pg_try_advisory_lock", own).await? {
        return Ok(Some(own));
    }
    for key in creation_keys(table) {
        if !try_lock(client, "pg_try_advisory_lock_shared", key).await? {
            return Ok(Some(key));
        }
    }
    let query = format!("SELECT id::bigint FROM {table} WHERE name = $1");
    let Some(row) = client.query_opt(&query, &[&workspace]).await.map_err(explain)? else {
        return Ok(None);
    };
    let id = row.try_get(0).map_err(explain)?;
    if !try_lock(client, "pg_try_advisory_lock", id).await? {
        return Ok(Some(id));
    }
    end_creation(client, table).await.map(|()| None)
}

/// Call it once the row's own lock is held.
pub(super) async fn end_creation(client: &Client, table: &Table) -> Result<()> {
    let [one, other] = creation_keys(table);
    let query = "SELECT pg_advisory_unlock_shared($1), pg_advisory_unlock_shared($2)";
    client.execute(query, &[&one, &other]).await.map(drop).map_err(explain)
}

/// Closing does the same, but the server may take a moment to notice.
pub(super) async fn release(client: Client) {
    let _ = client.batch_execute("SELECT pg_advisory_unlock_all()").await;
}

/// SQL that is true on the connection that holds the workspace's lock. Behind a pooler that hands
/// out a connection for each transaction, it is not.
pub(super) fn is_held(table: &Table, workspace: &str) -> String {
    let key = name_key(table, workspace);
    format!("EXISTS (SELECT FROM pg_locks WHERE pid = pg_backend_pid() AND {})", is_lock(key))
}

/// The connection's name is the only record that ends with the lock. It is cut off at 63 bytes.
pub(super) fn label(info: &LockInfo) -> String {
    let operation = info.operation.trim_start_matches("OperationType").replace(' ', "-");
    format!("{LABEL_MARK} {} {operation} {}", info.created, info.who)
}

pub(super) async fn holder(client: &Client, key: i64) -> Result<Option<LockInfo>> {
    let query = format!(
        r#"SELECT pid::text, application_name::text, concat_ws('@', usename, host(client_addr)),
                  to_char(backend_start AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"')
           FROM pg_locks JOIN pg_stat_activity USING (pid)
           WHERE database = datid AND datname = current_database() AND {}
           ORDER BY mode = 'ExclusiveLock' DESC LIMIT 1"#,
        is_lock(key)
    );
    let row = client.query_opt(&query, &[]).await.map_err(explain)?;
    Ok(row.map(|row| {
        let [pid, label, role, connected] =
            [0, 1, 2, 3].map(|column| row.try_get(column).unwrap_or(""));
        let (created, operation, who) = match label.splitn(4, ' ').collect::<Vec<_>>()[..] {
            [LABEL_MARK, created, operation, who] => (created, operation, who),
            _ => (connected, "", role),
        };
        LockInfo {
            created: created.to_owned(),
            operation: operation.to_owned(),
            who: who.to_owned(),
            info: format!("held by the connection with process id {pid} on the server"),
            ..LockInfo::default()
        }
    }))
}

fn is_lock(key: i64) -> String {
    let (high, low) = ((key >> 32) as u32, key as u32);
    format!(
        "locktype = 'advisory' AND granted AND objsubid = 1 AND classid = '{high}' AND objid = '{low}'"
    )
}

async fn try_lock(client: &Client, function: &str, key: i64) -> Result<bool> {
    let row = client.query_one(&format!("SELECT {function}($1)"), &[&key]).await;
    row.and_then(|row| row.try_get(0)).map_err(explain)
}

/// Terraform's, and OpenTofu's, which is minus the FNV-1 hash of the table's name.
fn creation_keys(table: &Table) -> [i64; 2] {
    let name = format!("{}\0{}", table.schema, table.name);
    let hash = name
        .bytes()
        .fold(0x811c_9dc5_u32, |hash, byte| hash.wrapping_mul(0x0100_0193) ^ u32::from(byte));
    [TERRAFORM_CREATION_KEY, -i64::from(hash)]
}

/// Far above any row's id.
fn name_key(table: &Table, workspace: &str) -> i64 {
    let digest = Sha256::digest(format!("{table}\0{workspace}"));
    digest.iter().take(7).fold(0x40, |key, byte| key << 8 | i64::from(*byte))
}
