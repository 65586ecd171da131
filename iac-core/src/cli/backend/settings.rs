//! The values of `-backend-config`, and of a `backend` block.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::InCode;
use crate::cli::console::Console;
use crate::inputs::Variables;
use crate::store::StoreConfig;
use crate::{Context, Diagnostic, Result};

/// By name, which is dotted for a nested setting.
pub(super) type Settings = BTreeMap<String, Json>;

/// Stands for the label of Terraform's `backend` block. No backend has a setting of this name.
pub(super) const TYPE: &str = "type";

/// The settings whose `NAME=VALUE` is HCL. Any other is literal text, as a password has to be.
const OBJECTS: [&str; 4] = ["endpoints", "headers", "assume_role", "assume_role_with_web_identity"];
const LISTS: [&str; 4] = [
    "allowed_account_ids",
    "forbidden_account_ids",
    "shared_config_files",
    "shared_credentials_files",
];

/// The text settings that say where or how, and not who. Any other is taken for a credential.
const PLAIN: &[&str] = &[
    TYPE,
    "address",
    "blob_endpoint",
    "bucket",
    "client_ca_certificate_pem",
    "container_name",
    "custom_ca_bundle",
    "endpoint",
    "index_name",
    "key",
    "kms_key_id",
    "lock_address",
    "lock_method",
    "max_retries",
    "path",
    "prefix",
    "profile",
    "region",
    "schema_name",
    "storage_account_name",
    "storage_custom_endpoint",
    "table_name",
    "unlock_address",
    "unlock_method",
    "update_method",
    "workspace_dir",
    "workspace_key_prefix",
];
const PLAIN_PREFIXES: [&str; 4] = ["endpoints.", "retry_", "skip_", "use_"];

pub(super) fn is_plain(name: &str, value: &Json) -> bool {
    let is_listed = PLAIN.contains(&name) || PLAIN_PREFIXES.iter().any(|p| name.starts_with(p));
    match value {
        Json::Null | Json::Bool(_) => true,
        Json::String(flag) if flag == "true" || flag == "false" => true,
        // A URL may hold a password or a token.
        Json::String(text) => is_listed && !text.contains(['@', '?']),
        _ => is_listed,
    }
}

/// Each of `arguments` is `NAME=VALUE` or a file, and overrides those before it.
pub(super) fn read(arguments: &[String], console: Console) -> Result<Settings> {
    let mut all = StoreConfig::new("");
    for argument in arguments {
        let assigned = || Variables::new().assignment(argument);
        let found = match argument.split_once('=') {
            None => load::<Json>(Variables::new().file_with_blocks(argument), console),
            Some((name, _)) if OBJECTS.contains(&name) => {
                load::<serde_json::Map<String, Json>>(assigned(), console)
            }
            Some((name, _)) if LISTS.contains(&name) => load::<Vec<String>>(assigned(), console),
            Some((name, value)) => Ok(Settings::from([(name.trim().to_owned(), value.into())])),
        };
        for (name, value) in found.context("-backend-config")? {
            if name == TYPE && !value.is_string() {
                return Err("-backend-config: `type` has to be text, such as \"s3\"".into());
            }
            all = all.set(name, value);
        }
    }
    Ok(all.settings().clone())
}

/// The type and settings in a `main.tf` that holds a `backend` block and nothing else, as Ansible's
/// `terraform_state` inventory writes it. Any other `main.tf` is Terraform's business.
pub(super) fn of_block(code: &InCode) -> Option<Settings> {
    fn only(json: &Json) -> Option<(&str, &Json)> {
        let members = json.as_object().filter(|members| members.len() == 1)?;
        members.iter().next().map(|(name, inner)| (name.as_str(), inner))
    }

    if matches!(code, InCode::Store(_)) {
        return None;
    }
    let file = Variables::new().file_with_blocks("main.tf").load::<Json>().ok()?.value;
    let ("terraform", terraform) = only(&file)? else { return None };
    let (kind, body) = match only(terraform)? {
        ("backend", labelled) => only(labelled)?,
        cloud @ ("cloud", _) => cloud,
        _ => return None,
    };
    let all = body
        .as_object()?
        .iter()
        .fold(StoreConfig::new(""), |all, (name, value)| all.set(name, value.clone()));
    Some(all.set(TYPE, kind).settings().clone())
}

/// A warning if one of Terraform's files seems to name a backend that [`of_block`] did not find.
pub(super) fn unread_block() -> Option<Diagnostic> {
    let paths = std::fs::read_dir(".").ok()?.filter_map(|entry| Some(entry.ok()?.file_name()));
    let mut names =
        paths.filter_map(|name| name.into_string().ok()).filter(|it| it.ends_with(".tf"));
    let name = names.find(|name| {
        let text = std::fs::read_to_string(name).unwrap_or_default();
        text.split(['\n', '\r', '{']).any(|line| line.trim_start().starts_with("backend \""))
    })?;
    let warning = Diagnostic::warning(format!("the backend block in {name} is not read"));
    Some(warning.with_detail(
        "Only a main.tf with nothing else in it is. To use that store, run `init \
         -backend-config=type=TYPE -backend-config=FILE`.",
    ))
}

fn load<T: DeserializeOwned + Into<Json>>(source: Variables, console: Console) -> Result<Settings> {
    let loaded = source.load::<BTreeMap<String, T>>()?;
    console.report(&loaded.warnings);
    Ok(loaded.value.into_iter().map(|(name, value)| (name, value.into())).collect())
}
