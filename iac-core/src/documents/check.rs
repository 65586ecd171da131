//! The outcome of a check as JSON.

use serde_json::{Value as Json, json};

use super::diagnostic::described;
use crate::check::{Platform, Report};

/// What `check -json` prints. Terraform has no such document.
pub fn check(report: &Report) -> Json {
    json!({
        "format_version": "1.0",
        "passed": report.passed(),
        "platforms": report.platforms.iter().map(platform).collect::<Json>(),
        "unreadable_replies": report.unreadable_replies.iter().map(described).collect::<Json>(),
        "diagnostics": report.diagnostics.iter().map(described).collect::<Json>(),
    })
}

fn platform(platform: &Platform) -> Json {
    let missing = (platform.missing_permissions.iter())
        .map(|(permission, types)| json!({ "permission": permission, "needed_by": types }));
    json!({
        "provider": platform.provider,
        "connected": platform.is_connected,
        "version": platform.version,
        "written_for": platform.written_for,
        "user": platform.user,
        "missing_permissions": missing.collect::<Json>(),
        "unchecked": platform.unchecked,
    })
}
