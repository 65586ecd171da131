//! The snapshot: Terraform's state format, version 4.

pub(super) mod instance;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use serde_json::value::RawValue;

use self::instance::{Instance, key_of};
use super::{Foreign, ObjectId, State, StoredOutput, Vault};
use crate::{Address, Context, Error, Result, Secret};

const VERSION: u64 = 4;
/// Terraform refuses a state whose `terraform_version` is not a version, and Ansible sends other
/// flags below 0.15.
const TERRAFORM_VERSION: &str = "1.11.0";
/// A reserved top-level domain, so that no tool ever finds a provider there.
const OWN_PROVIDERS: &str = "provider[\"iac.invalid/iac/";

#[derive(Serialize, Deserialize)]
struct Envelope<R> {
    version: u64,
    #[serde(default)]
    terraform_version: String,
    serial: u64,
    lineage: String,
    #[serde(default)]
    outputs: BTreeMap<String, StoredOutput>,
    #[serde(default = "Vec::new")]
    resources: Vec<R>,
    #[serde(flatten)]
    extra: serde_json::Map<String, Json>,
}

#[derive(Serialize, Deserialize)]
struct Entry<I> {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    module: String,
    mode: String,
    #[serde(rename = "type")]
    type_name: String,
    name: String,
    provider: String,
    instances: I,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Written<'a> {
    Own(Entry<Vec<Instance<'a>>>),
    Foreign(&'a RawValue),
}

pub(super) fn encode(state: &State) -> Result<Vec<u8>> {
    let mut resources: Vec<Written<'_>> =
        state.foreign.iter().map(|f| Written::Foreign(&f.text)).collect();
    let objects: Vec<_> = state.objects.iter().collect();
    for group in objects.chunk_by(|a, b| a.0.address.resource() == b.0.address.resource()) {
        let Some((ObjectId { address, .. }, first)) = group.first() else { continue };
        let instances =
            group.iter().map(|(id, object)| Instance::new(id, object, Some(&first.provider)));
        resources.push(Written::Own(Entry {
            module: address.module().to_owned(),
            mode: "managed".to_owned(),
            type_name: address.type_name().to_owned(),
            name: address.name().to_owned(),
            provider: match first.provider.split_once('.') {
                Some((name, alias)) => format!("{OWN_PROVIDERS}{name}\"].{alias}"),
                None => format!("{OWN_PROVIDERS}{}\"]", first.provider),
            },
            instances: instances.collect::<Result<_>>()?,
        }));
    }
    let mut bytes = serde_json::to_vec_pretty(&Envelope {
        version: VERSION,
        terraform_version: TERRAFORM_VERSION.to_owned(),
        serial: state.serial,
        lineage: state.lineage.clone(),
        outputs: state.outputs.clone(),
        resources,
        extra: state.extra.clone(),
    })?;
    bytes.push(b'\n');
    Ok(bytes)
}

pub(super) fn decode(bytes: &[u8], passphrase: Option<Secret>) -> Result<State> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }

    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    if bytes.starts_with(&[0xff, 0xfe]) || bytes.starts_with(&[0xfe, 0xff]) {
        return Err("it is saved as UTF-16, and must be UTF-8".into());
    }
    match serde_json::from_slice::<Versioned>(bytes).map_err(damaged)?.version {
        VERSION => {}
        other => {
            return Err(
                format!("it has format version {other}, and this program reads {VERSION}").into()
            );
        }
    }
    let envelope: Envelope<Box<RawValue>> = serde_json::from_slice(bytes).map_err(damaged)?;
    let mut state = State {
        vault: Vault::new(&envelope.lineage, passphrase),
        lineage: envelope.lineage,
        serial: envelope.serial,
        objects: BTreeMap::new(),
        outputs: envelope.outputs,
        foreign: Vec::new(),
        extra: envelope.extra,
    };
    for (index, text) in envelope.resources.into_iter().enumerate() {
        add_entry(&mut state, text).context(format_args!("in resource number {}", index + 1))?;
    }
    Ok(state)
}

fn add_entry(state: &mut State, text: Box<RawValue>) -> Result<()> {
    let entry: Entry<&RawValue> = serde_json::from_str(text.get()).map_err(damaged)?;
    let is_data = entry.mode == "data";
    let address = |key| Address::new(&entry.module, is_data, &entry.type_name, &entry.name, key);
    let Some(own) = entry.provider.strip_prefix(OWN_PROVIDERS) else {
        let instances: Vec<Json> = serde_json::from_str(entry.instances.get()).map_err(damaged)?;
        let instances = instances.iter().map(|instance| {
            Ok((address(key_of(&instance["index_key"])?), instance["attributes"].clone()))
        });
        let (instances, provider) = (instances.collect::<Result<_>>()?, entry.provider);
        state.foreign.push(Foreign { text, provider, instances });
        return Ok(());
    };
    let provider: Arc<str> = own.replacen("\"]", "", 1).into();
    let instances: Vec<Instance<'_>> =
        serde_json::from_str(entry.instances.get()).map_err(damaged)?;
    for instance in instances {
        let id = ObjectId { address: address(instance.key()?), deposed: instance.deposed.clone() };
        let object = instance.into_object(Some(&provider)).context(&id)?;
        if state.objects.insert(id.clone(), object).is_some() {
            return Err(format!("{id} is there twice").into());
        }
    }
    Ok(())
}

/// Says where, but not what: serde's message quotes values, and other tools store secrets.
pub(super) fn damaged(cause: serde_json::Error) -> Error {
    let what = match cause.classify() {
        serde_json::error::Category::Eof => "it ends too early",
        serde_json::error::Category::Data => "a field is missing or has the wrong type",
        _ => "it is not valid JSON",
    };
    Error::new(format!("it is damaged: {what} (line {}, column {})", cause.line(), cause.column()))
}
