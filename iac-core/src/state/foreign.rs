//! The entries that another tool wrote.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::Value as Json;
use serde_json::value::{RawValue, to_raw_value};

use super::{ObjectId, State};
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
}

impl Foreign {
    /// Whether its provider is `source`, such as `bpg/proxmox`, from whichever registry.
    pub(crate) fn is_from(&self, source: &str) -> bool {
        let path = self.provider_parts().and_then(|(name, _)| name.split_once('/'));
        path.is_some_and(|(_host, path)| path.eq_ignore_ascii_case(source))
    }

    /// Its provider's full name, such as `registry.terraform.io/bpg/proxmox`.
    pub(crate) fn source(&self) -> &str {
        self.provider_parts().map_or(&self.provider, |(name, _)| name)
    }

    /// The provider `ours` with this entry's alias, if it has one.
    pub(crate) fn provider_named(&self, ours: &str) -> Arc<str> {
        let alias = self.provider_parts().map_or("", |(_, alias)| alias);
        format!("{ours}{alias}").into()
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
        });
        objects.collect()
    }

    /// What stands inside and after `provider["…"]`, which a module's address may precede.
    fn provider_parts(&self) -> Option<(&str, &str)> {
        self.provider.rsplit_once("provider[\"")?.1.split_once("\"]")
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
    /// The journal has no record for this, so a snapshot has to follow.
    pub(crate) fn drop_foreign(&mut self, dropped: &HashSet<ObjectId>) -> Result<()> {
        let rest = self.foreign.iter().filter_map(|entry| entry.without(dropped).transpose());
        self.foreign = rest.collect::<Result<_>>()?;
        Ok(())
    }
}

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

fn chosen<T: Clone>(all: &[T], stays: &[bool]) -> Vec<T> {
    all.iter().zip(stays).filter(|(_, stays)| **stays).map(|(one, _)| one.clone()).collect()
}
