//! The entries that another tool wrote.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::Value as Json;
use serde_json::value::{RawValue, to_raw_value};

use super::{ObjectId, State};
use crate::backend::erased::TypeInfo;
use crate::{Address, Context, Result};

/// A resource entry that another tool wrote. It is carried along as it is, until it is adopted.
#[derive(Clone)]
pub(crate) struct Foreign {
    pub text: Box<RawValue>,
    pub provider: String,
    /// The address and the attributes of each instance, in the order of `text`.
    pub instances: Vec<(Address, Json)>,
}

/// One instance of a [`Foreign`] entry.
pub(crate) struct ForeignObject<'a> {
    pub id: ObjectId,
    pub attributes: &'a Json,
    pub schema_version: u64,
    pub tainted: bool,
    /// Resources, without the keys of instances or modules.
    pub dependencies: Vec<Address>,
    /// The attributes that are sensitive, wholly or in part.
    pub sensitive: Vec<String>,
    /// The values that are marked as sensitive, at whatever depth.
    pub marked: Vec<&'a Json>,
    /// Its provider's alias with the dot before it, or nothing.
    alias: String,
}

impl ForeignObject<'_> {
    /// The provider `ours` with this object's alias, if it has one.
    pub(crate) fn provider_named(&self, ours: &str) -> Arc<str> {
        format!("{ours}{}", self.alias).into()
    }
}

impl Foreign {
    /// Whether its provider is `source`, such as `bpg/proxmox`, from whichever registry.
    pub(crate) fn is_from(&self, source: &str) -> bool {
        let path = provider_parts(&self.provider).and_then(|(name, _)| name.split_once('/'));
        path.is_some_and(|(_host, path)| path.eq_ignore_ascii_case(source))
    }

    /// Its provider's full name, such as `registry.terraform.io/bpg/proxmox`.
    pub(crate) fn source(&self) -> &str {
        provider_parts(&self.provider).map_or(&self.provider, |(name, _)| name)
    }

    pub(crate) fn objects(&self) -> Vec<ForeignObject<'_>> {
        let entry: Json = serde_json::from_str(self.text.get()).unwrap_or_default();
        let objects = items(&entry["instances"]).zip(&self.instances);
        let objects = objects.map(|(stored, (address, attributes))| ForeignObject {
            id: ObjectId {
                address: address.clone(),
                deposed: stored["deposed"].as_str().filter(|key| !key.is_empty()).map(Into::into),
            },
            attributes,
            schema_version: stored["schema_version"].as_u64().unwrap_or_default(),
            tainted: stored["status"] == "tainted",
            dependencies: items(&stored["dependencies"])
                .filter_map(|name| name.as_str()?.parse().ok())
                .collect(),
            sensitive: items(&stored["sensitive_attributes"])
                .filter_map(|path| Some(path[0]["value"].as_str()?.to_owned()))
                .collect(),
            marked: items(&stored["sensitive_attributes"])
                .map(|path| follow(attributes, path))
                .collect(),
            alias: provider_parts(stored["provider"].as_str().unwrap_or(&self.provider))
                .map_or_else(String::new, |(_, alias)| alias.to_owned()),
        });
        objects.collect()
    }

    /// The entry less the instances `dropped`, unless none is left. The others keep their text.
    fn without(&self, dropped: &HashSet<ObjectId>) -> Result<Option<Self>> {
        let stays: Vec<bool> = self.objects().iter().map(|o| !dropped.contains(&o.id)).collect();
        if !stays.contains(&false) {
            return Ok(Some(self.clone()));
        } else if !stays.contains(&true) {
            return Ok(None);
        }
        let mut entry: IndexMap<String, Box<RawValue>> = serde_json::from_str(self.text.get())?;
        let list = entry.get_mut("instances").context("an entry has no instances")?;
        let texts: Vec<Box<RawValue>> = serde_json::from_str(list.get())?;
        *list = to_raw_value(&chosen(&texts, &stays))?;
        Ok(Some(Self {
            text: to_raw_value(&entry)?,
            provider: self.provider.clone(),
            instances: chosen(&self.instances, &stays),
        }))
    }
}

impl State {
    /// Terraform's objects of this type, under any of its names.
    pub(crate) fn foreign_of(&self, info: &TypeInfo) -> Vec<ForeignObject<'_>> {
        let entries = self.foreign.iter().filter(|entry| {
            let is_of_type = entry.instances.first().is_some_and(|(address, _)| {
                let name = address.type_name();
                !address.is_data() && (name == info.name || info.terraform_aliases.contains(&name))
            });
            is_of_type && info.terraform_source.is_some_and(|source| entry.is_from(source))
        });
        entries.flat_map(Foreign::objects).collect()
    }

    /// The journal has no record for this, so a snapshot has to follow.
    pub(crate) fn drop_foreign(&mut self, dropped: &HashSet<ObjectId>) -> Result<()> {
        let rest = self.foreign.iter().filter_map(|entry| entry.without(dropped).transpose());
        self.foreign = rest.collect::<Result<_>>()?;
        Ok(())
    }
}

/// What stands inside and after `provider["…"]`, which a module's address may precede.
fn provider_parts(provider: &str) -> Option<(&str, &str)> {
    provider.rsplit_once("provider[\"")?.1.split_once("\"]")
}

/// The value at a path of `sensitive_attributes`, or the last one on the way that can be found.
fn follow<'a>(attributes: &'a Json, path: &Json) -> &'a Json {
    let mut found = attributes;
    for step in items(path) {
        let key = step["value"].get("value").unwrap_or(&step["value"]);
        let index = key.as_u64().and_then(|index| usize::try_from(index).ok());
        let inner = match key.as_str() {
            Some(name) => found.get(name),
            None => index.and_then(|index| found.get(index)),
        };
        match inner {
            Some(inner) => found = inner,
            None if std::ptr::eq(found, attributes) => return &Json::Null,
            None => break,
        }
    }
    found
}

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

fn chosen<T: Clone>(all: &[T], stays: &[bool]) -> Vec<T> {
    all.iter().zip(stays).filter(|(_, stays)| **stays).map(|(one, _)| one.clone()).collect()
}
