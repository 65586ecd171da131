//! The time and the ids that the server makes up.

use std::time::{SystemTime, UNIX_EPOCH};

pub fn unix_time() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}

pub fn new_uuid() -> String {
    uuid::Uuid::new_v4().to_string()
}
