//! Errors and warnings as JSON.

use serde_json::{Value as Json, json};

use super::put;
use crate::Diagnostic;

/// What `validate -json` prints.
pub fn validation(diagnostics: &[Diagnostic]) -> Json {
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
    json!({
        "format_version": "1.0",
        "valid": errors == 0,
        "error_count": errors,
        "warning_count": diagnostics.len() - errors,
        "diagnostics": diagnostics.iter().map(described).collect::<Json>(),
    })
}

pub(super) fn described(diagnostic: &Diagnostic) -> Json {
    let mut json = json!({
        "severity": if diagnostic.is_error() { "error" } else { "warning" },
        "summary": diagnostic.summary(),
        "detail": diagnostic.detail().unwrap_or_default(),
    });
    put(&mut json, "address", diagnostic.address());
    put(&mut json, "field", diagnostic.field());
    let range = diagnostic.location().map(|place| {
        let start = json!({ "line": place.line().unwrap_or(1), "column": 1, "byte": 0 });
        json!({ "filename": place.file(), "start": start, "end": start })
    });
    put(&mut json, "range", range);
    json
}
