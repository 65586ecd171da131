//! Terraform's `import` blocks.

use crate::address::quoted;
use crate::state::ObjectId;

/// How Terraform can take an object back.
pub(crate) enum WayBack {
    Import {
        id: String,
        /// Arguments that force a replacement, and that the import does not restore.
        lost: Vec<&'static str>,
        /// The same, for arguments where it depends on the configuration.
        doubtful: &'static [&'static str],
        tainted: bool,
    },
    NoImport {
        id: Option<String>,
    },
    Deposed,
    Gone,
}

pub(crate) fn block(object: &ObjectId, way: &WayBack) -> String {
    match way {
        WayBack::Import { id, lost, doubtful, tainted } => {
            let mut text = String::new();
            if *tainted {
                text += "# This object is tainted, which an import does not carry over.\n";
            }
            for (verb, names) in [("replaces", lost.as_slice()), ("may replace", doubtful)] {
                if !names.is_empty() {
                    let names = names.join(", ");
                    text += &format!(
                        "# Terraform {verb} this unless it has: ignore_changes = [{names}]\n"
                    );
                }
            }
            text + &format!("import {{\n  to = {object}\n  id = {}\n}}\n", quoted(id))
        }
        WayBack::NoImport { id } => {
            let known = id.as_ref().map(|id| format!(" Its id is {}.", quoted(id)));
            format!(
                "# {object} has no import block: Terraform would create it anew.{}\n",
                known.unwrap_or_default()
            )
        }
        WayBack::Deposed => format!("# {object} is left over from a replacement. Apply first.\n"),
        WayBack::Gone => format!("# {object} no longer exists.\n"),
    }
}
