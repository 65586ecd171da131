//! The snapshot: Terraform's state format, version 4.

pub(super) mod instance;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::ser::{self, SerializeSeq};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value as Json;
use serde_json::error::Category;
use serde_json::value::RawValue;

use self::instance::{Instance, key_of};
use super::vault::Keys;
use super::{Foreign, Object, ObjectId, State, StoredOutput, Vault};
use crate::documents::TERRAFORM_VERSION;
use crate::{Address, Context, Error, Result};

const VERSION: u64 = 4;
/// A reserved top-level domain, so that no tool ever finds a provider there.
const OWN_PROVIDERS: &str = "provider[\"iac.invalid/iac/";

/// Marks a state as ours while it has only another tool's entries. Terraform drops the key.
const OWN_MARK: &str = "iac_written";

#[derive(Serialize, Deserialize)]
struct Envelope<R> {
    version: u64,
    #[serde(default)]
    terraform_version: String,
    serial: u64,
    lineage: String,
    #[serde(default)]
    outputs: BTreeMap<String, StoredOutput>,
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
    /// OpenTofu puts it in each instance instead, where the provider has a `for_each`.
    #[serde(default)]
    provider: String,
    instances: I,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Written<'a> {
    Own(Entry<Instances<'a>>),
    Foreign(&'a RawValue),
}

/// Each is put in its stored form only as it is written, which keeps the peak memory down.
struct Instances<'a> {
    objects: &'a [(&'a ObjectId, &'a Object)],
    provider: &'a Arc<str>,
}

impl Serialize for Instances<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(Some(self.objects.len()))?;
        for (id, object) in self.objects {
            let instance = Instance::new(id, object, Some(self.provider));
            list.serialize_element(&instance.map_err(ser::Error::custom)?)?;
        }
        list.end()
    }
}

pub(super) fn encode(state: &State) -> Result<Vec<u8>> {
    let objects: Vec<_> = state.objects.iter().collect();
    let mut resources: Vec<Written<'_>> =
        state.foreign.iter().map(|f| Written::Foreign(&f.text)).collect();
    for group in objects.chunk_by(|a, b| a.0.address.resource() == b.0.address.resource()) {
        let Some((ObjectId { address, .. }, first)) = group.first() else { continue };
        resources.push(Written::Own(Entry {
            module: address.module().to_owned(),
            mode: "managed".to_owned(),
            type_name: address.type_name().to_owned(),
            name: address.name().to_owned(),
            provider: match first.provider.split_once('.') {
                Some((name, alias)) => format!("{OWN_PROVIDERS}{name}\"].{alias}"),
                None => format!("{OWN_PROVIDERS}{}\"]", first.provider),
            },
            instances: Instances { objects: group, provider: &first.provider },
        }));
    }
    let mut extra = state.extra.clone();
    if has_only_foreign(state) {
        extra.insert(OWN_MARK.to_owned(), true.into());
    }
    let mut bytes = serde_json::to_vec_pretty(&Envelope {
        version: VERSION,
        terraform_version: TERRAFORM_VERSION.to_owned(),
        serial: state.serial,
        lineage: state.lineage.clone(),
        outputs: state.outputs.clone(),
        resources,
        extra,
    })?;
    bytes.push(b'\n');
    Ok(bytes)
}

/// A file's text as editors save it, without the byte order mark.
pub(crate) fn utf8(bytes: &[u8]) -> Result<&[u8]> {
    if bytes.starts_with(&[0xff, 0xfe]) || bytes.starts_with(&[0xfe, 0xff]) {
        return Err("it is saved as UTF-16, and must be UTF-8".into());
    }
    Ok(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
}

pub(super) fn decode(bytes: &[u8], keys: Option<Keys>) -> Result<State> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }

    // Another version may have another shape, and is then read again for its number alone.
    let envelope = serde_json::from_slice::<Envelope<&RawValue>>(bytes);
    let version = match &envelope {
        Ok(envelope) => envelope.version,
        Err(_) => serde_json::from_slice::<Versioned>(bytes).map_err(damaged)?.version,
    };
    match version {
        VERSION => {}
        other => {
            return Err(
                format!("it has format version {other}, and this program reads {VERSION}").into()
            );
        }
    }
    let envelope = envelope.map_err(damaged)?;
    if i64::try_from(envelope.serial).is_err() {
        return Err("it is damaged: its serial is too large".into());
    }
    let mut state = State {
        vault: Vault::new(&envelope.lineage, keys),
        lineage: envelope.lineage,
        serial: envelope.serial,
        objects: BTreeMap::new(),
        outputs: envelope.outputs,
        foreign: Vec::new(),
        extra: envelope.extra,
    };
    let mut objects = Vec::new();
    for text in envelope.resources {
        add_entry(&mut objects, &mut state.foreign, bytes, text)?;
    }
    objects.sort_by(|a, b| a.0.cmp(&b.0));
    if let Some(pair) = objects.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        return Err(format!("{} is there twice", pair[0].0).into());
    }
    // Inserting one by one would leave every node of the tree half empty.
    state.objects = objects.into_iter().collect();
    if state.extra.remove(OWN_MARK).is_none() && has_only_foreign(&state) {
        state.outputs.values_mut().for_each(|output| output.inherited = true);
    }
    Ok(state)
}

fn has_only_foreign(state: &State) -> bool {
    state.objects.is_empty() && !state.foreign.is_empty()
}

fn add_entry(
    objects: &mut Vec<(ObjectId, Object)>,
    foreign: &mut Vec<Foreign>,
    file: &[u8],
    text: &RawValue,
) -> Result<()> {
    let entry: Entry<&RawValue> = parse_part(file, text)?;
    let is_data = entry.mode == "data";
    let whole = Address::new(&entry.module, is_data, &entry.type_name, &entry.name, None);
    let Some(own) = entry.provider.strip_prefix(OWN_PROVIDERS) else {
        let whole = whole.as_str().parse().unwrap_or(whole);
        let instances: Vec<Json> = parse_part(file, entry.instances)?;
        let provider = match (entry.provider.as_str(), instances.first()) {
            ("", Some(first)) => first["provider"].as_str().map(str::to_owned),
            _ => Some(entry.provider),
        };
        let provider =
            provider.context(format_args!("it is damaged: {whole} has no `provider`"))?;
        let instances = instances.iter().map(|instance| {
            let key = key_of(&instance["index_key"]).context(&whole)?;
            Ok((whole.with_key(key), instance["attributes"].clone()))
        });
        let instances = instances.collect::<Result<_>>()?;
        foreign.push(Foreign { text: text.to_owned(), provider, instances });
        return Ok(());
    };
    if entry.mode != "managed" {
        return Err(format!("it is damaged: the `mode` of {whole} is not \"managed\"").into());
    }
    // Parsing also gives a module's keys the spelling that declared addresses have.
    let parsed = whole.as_str().parse::<Address>().ok();
    let parsed = parsed.filter(|parsed| !parsed.is_data() && parsed.name() == entry.name);
    let whole = parsed
        .context(format_args!("it is damaged: {:?} is not a resource's address", whole.as_str()))?;
    let provider: Arc<str> = own.replacen("\"]", "", 1).into();
    for instance in parse_part::<Vec<Instance>>(file, entry.instances)? {
        let address = whole.with_key(instance.key().context(&whole)?);
        let id = ObjectId { address, deposed: instance.deposed.clone() };
        let mut object = instance.into_object(Some(&provider)).context(&id)?;
        if let Some((_, previous)) = objects.last() {
            object.share_with(previous);
        }
        objects.push((id, object));
    }
    Ok(())
}

/// Parses `part`, which lies inside `file`. An error gives the line of the file.
fn parse_part<'a, T: Deserialize<'a>>(file: &[u8], part: &'a RawValue) -> Result<T> {
    serde_json::from_str(part.get()).map_err(|cause| {
        let start = part.get().as_ptr().addr().saturating_sub(file.as_ptr().addr());
        damaged_after(file.iter().take(start).filter(|byte| **byte == b'\n').count(), &cause)
    })
}

pub(crate) fn damaged(cause: serde_json::Error) -> Error {
    damaged_after(0, &cause)
}

/// Quotes no value, as serde's own message would: other tools store secrets in clear.
fn damaged_after(lines: usize, cause: &serde_json::Error) -> Error {
    let message = cause.to_string();
    let what = match cause.classify() {
        Category::Eof => "it ends too early",
        Category::Data
            if ["missing field", "duplicate field"].iter().any(|s| message.starts_with(s)) =>
        {
            message.split(" at line").next().unwrap_or_default()
        }
        Category::Data => "a field has the wrong type",
        Category::Syntax | Category::Io => "it is not valid JSON",
    };
    Error::new(format!("it is damaged at line {}: {what}", lines + cause.line()))
}
