//! Metadata, on any object that can have it.

use std::collections::BTreeMap;

use super::State;
use crate::vcd::wire::error::{ApiError, Result, require};
use crate::vcd::wire::urn;
use crate::vcd::wire::version::Version;

pub const STRING: &str = "MetadataStringValue";

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: String,
    pub value: String,
    /// Its `xsi:type`.
    pub kind: String,
    pub is_system: bool,
}

impl Entry {
    pub fn check(&self) -> Result<()> {
        let Self { key, value, kind, .. } = self;
        if self.is_system {
            return Err(ApiError::new(
                403,
                "Only a system administrator can write SYSTEM metadata.",
            ));
        }
        require!(
            (1..=256).contains(&key.chars().count()),
            "A metadata key must have 1 to 256 characters."
        );
        let rfc3339 = time::format_description::well_known::Rfc3339;
        let is_valid = match kind.as_str() {
            STRING => true,
            "MetadataNumberValue" => value.parse::<i64>().is_ok(),
            "MetadataBooleanValue" => value.parse::<bool>().is_ok(),
            "MetadataDateTimeValue" => time::OffsetDateTime::parse(value, &rfc3339).is_ok(),
            _ => false,
        };
        require!(is_valid, "The value of metadata key \"{key}\" is not a valid {kind}.");
        Ok(())
    }
}

impl State {
    pub fn metadata(&self, id: &str) -> Vec<Entry> {
        let own = (self.vms.lookup(id).map(|vm| &vm.metadata))
            .or_else(|| Some(&self.vapps.lookup(id)?.metadata))
            .or_else(|| Some(&self.disks.lookup(id)?.metadata));
        let own = own.into_iter().flatten().map(|(key, value)| {
            let kind = self.metadata_types.get(&(id.to_owned(), key.clone()));
            let kind = kind.map_or(STRING, String::as_str).to_owned();
            Entry { key: key.clone(), value: value.clone(), kind, is_system: false }
        });
        own.chain(self.origin(id).into_iter().flatten()).collect()
    }

    /// The keys that the server adds to a VM from a template.
    fn origin(&self, id: &str) -> Option<[Entry; 3]> {
        let template = self.templates.lookup(self.vms.lookup(id)?.template.as_ref()?)?;
        let facts = [
            ("vm.origin.id", urn::uuid(&template.id)),
            ("vm.origin.name", &template.name),
            ("vm.origin.type", "com.vmware.vcloud.entity.vapptemplate"),
        ];
        let entry = |(key, value): (&str, &str)| Entry {
            key: key.into(),
            value: value.into(),
            kind: STRING.into(),
            is_system: true,
        };
        (self.release >= Version::V10_5_1).then(|| facts.map(entry))
    }

    pub fn own_metadata(&mut self, id: &str) -> Result<&mut BTreeMap<String, String>> {
        match urn::kind(id) {
            "vm" => Ok(&mut self.vms.get_mut(id)?.metadata),
            "vapp" => Ok(&mut self.vapps.get_mut(id)?.metadata),
            _ => Ok(&mut self.disks.get_mut(id)?.metadata),
        }
    }

    pub fn merge_metadata(&mut self, id: &str, entries: Vec<Entry>) -> Result<()> {
        for Entry { key, value, kind, .. } in entries {
            self.own_metadata(id)?.insert(key.clone(), value);
            self.metadata_types.insert((id.to_owned(), key), kind);
        }
        Ok(())
    }
}
