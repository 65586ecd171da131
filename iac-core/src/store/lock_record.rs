//! The file that says who holds the lock of a local state.
//!
//! Terraform waits for a lock on the file that it first opened. We replace that file, so it would
//! get the lock of one that has no name, and write its state there. It does not wait for a holder
//! without an `ID`, so ours has another key.

use serde::{Deserialize, Serialize};

use super::LockInfo;

#[derive(Serialize, Deserialize)]
struct Record {
    #[serde(flatten)]
    info: LockInfo,
    #[serde(rename = "IacID")]
    own_id: Option<String>,
}

pub(super) fn encode(mut info: LockInfo) -> serde_json::Result<Vec<u8>> {
    let own_id = Some(std::mem::take(&mut info.id));
    serde_json::to_vec(&Record { info, own_id })
}

pub(super) fn decode(bytes: &[u8]) -> Option<LockInfo> {
    let Record { info, own_id } = serde_json::from_slice(bytes).ok()?;
    Some(LockInfo { id: own_id.unwrap_or(info.id), ..info })
}
