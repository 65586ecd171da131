//! Keys and values on a VM: metadata for people, and guest properties for the guest.

use std::collections::BTreeMap;

use iac_core::http::Method;

use super::transport::segment;
use super::xml::{Element, OVF, XSI};
use super::{Client, Error, Result, Task, VmId};

type Entries = BTreeMap<String, String>;

impl Client {
    /// A VM's metadata, without the system's own.
    pub async fn metadata(&self, id: &VmId) -> Result<Entries> {
        let xml = self.get(&format!("{}/metadata", id.path()), "Metadata").await?;
        let read = |entry: &Element| {
            let value = entry.child("TypedValue")?.text("Value").unwrap_or_default();
            Some((entry.text("Key")?.to_owned(), value.to_owned()))
        };
        let entries = xml.children("MetadataEntry");
        Ok(entries
            .filter(|entry| entry.text("Domain") != Some("SYSTEM"))
            .filter_map(read)
            .collect())
    }

    /// Adds `entries` to a VM's metadata, as text, and keeps its other keys.
    pub async fn merge_metadata(&self, id: &VmId, entries: &Entries) -> Result<Task> {
        let write = |(key, value)| {
            let typed = Element::new("TypedValue")
                .with_attribute_in(XSI, "type", "MetadataStringValue")
                .with_text("Value", value);
            Element::new("MetadataEntry").with_text("Key", key).with(typed)
        };
        let body = ("metadata", Element::new("Metadata").with_all(entries.iter().map(write)));
        self.start(Method::Post, &format!("{}/metadata", id.path()), Some(body)).await
    }

    /// Removes one key from a VM's metadata.
    pub async fn delete_metadata(&self, id: &VmId, key: &str) -> Result<Task> {
        // In a URL these would name the metadata as a whole, or the VM itself.
        if matches!(key, "" | "." | "..") {
            return Err(Error::invalid(format!("the metadata key {key:?} cannot be put in a URL")));
        }
        self.start(Method::Delete, &format!("{}/metadata/{}", id.path(), segment(key)), None).await
    }

    /// The OVF properties that a VM's guest can read.
    pub async fn guest_properties(&self, id: &VmId) -> Result<Entries> {
        let list =
            self.get(&format!("{}/productSections", id.path()), "ProductSectionList").await?;
        let read = |property: &Element| {
            let value = property.child("Value").unwrap_or(property).attribute_in(OVF, "value");
            Some((key_of(property)?.to_owned(), value.unwrap_or_default().to_owned()))
        };
        Ok(list.all().flat_map(|section| section.children("Property")).filter_map(read).collect())
    }

    /// Sets some of a VM's guest properties and removes others. The rest stay as they are.
    pub async fn edit_guest_properties(
        &self,
        id: &VmId,
        set: &Entries,
        remove: &[String],
    ) -> Result<Task> {
        let path = format!("{}/productSections", id.path());
        let mut list = self.get(&path, "ProductSectionList").await?.without("Link");
        let mut new = set.clone();
        for section in list.all_mut() {
            section.retain(|part| !remove.iter().any(|key| key_of(part) == Some(key)));
            for property in section.all_mut() {
                if let Some(value) = key_of(property).and_then(|key| set.get(key)) {
                    new.remove(key_of(property).unwrap_or_default());
                    *property = with_value(property.clone(), value);
                }
            }
        }
        // The guest sees a section's class and instance as parts of each of its keys.
        let is_plain = |section: &Element| {
            let part = |name| section.attribute_in(OVF, name).unwrap_or_default();
            part("class").is_empty() && part("instance").is_empty()
        };
        if !new.is_empty() && !list.all().any(is_plain) {
            list.push(Element::new_in(OVF, "ProductSection").with_text("Info", "Guest properties"));
        }
        if let Some(section) = list.all_mut().find(|section| is_plain(section)) {
            new.iter().for_each(|(key, value)| section.push(with_value(property(key), value)));
        }
        self.start(Method::Put, &path, Some(("productSections", list))).await
    }
}

fn key_of(property: &Element) -> Option<&str> {
    property.attribute_in(OVF, "key")
}

fn property(key: &str) -> Element {
    Element::new_in(OVF, "Property")
        .with_attribute_in(OVF, "key", key)
        .with_attribute_in(OVF, "type", "string")
        .with_attribute_in(OVF, "userConfigurable", true)
        .with_text("Label", key)
}

fn with_value(property: Element, value: &str) -> Element {
    property
        .without("Value")
        .with(Element::new_in(OVF, "Value").with_attribute_in(OVF, "value", value))
}
