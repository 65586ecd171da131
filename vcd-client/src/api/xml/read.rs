//! From text to a tree.

use std::sync::Arc;

use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::name::{NamespaceResolver, QName, ResolveResult};
use quick_xml::{NsReader, XmlVersion};

use super::{Element, Name, VCLOUD, XSI};
use crate::api::{Error, Result};

const MOST_DEPTH: usize = 64;

impl Element {
    pub(in crate::api) fn parse(text: &str) -> Result<Self> {
        // The parser's own message may quote the document, and so a password.
        tree(text).ok_or_else(|| Error::unexpected("it is not well-formed XML"))
    }
}

fn tree(text: &str) -> Option<Element> {
    let mut reader = NsReader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let mut namespaces = Namespaces::default();
    let mut open: Vec<Element> = Vec::new();
    loop {
        let piece = match reader.read_event().ok()? {
            Event::Start(tag) if open.len() < MOST_DEPTH => {
                open.push(namespaces.element(&tag, reader.resolver())?);
                continue;
            }
            Event::End(_) => {
                let mut element = open.pop()?;
                if !element.children.is_empty() {
                    element.text = String::new();
                }
                match open.last_mut() {
                    Some(parent) => parent.children.push(element),
                    None => return Some(element),
                }
                continue;
            }
            Event::Text(text) => text.xml10_content(),
            Event::CData(text) => text.xml10_content(),
            Event::GeneralRef(entity) => match entity.resolve_char_ref().ok()? {
                Some(character) => character.to_string().into(),
                None => resolve_xml_entity(&entity.xml10_content())?.into(),
            },
            Event::Decl(_) | Event::Comment(_) | Event::PI(_) => continue,
            Event::Start(_) | Event::Empty(_) | Event::DocType(_) | Event::Eof => return None,
        };
        if let Some(element) = open.last_mut() {
            element.text.push_str(&piece);
        }
    }
}

/// Keeps one copy of each namespace, since a large vApp has a million names.
#[derive(Default)]
struct Namespaces(std::collections::HashSet<Arc<str>>);

impl Namespaces {
    fn element(&mut self, tag: &BytesStart<'_>, resolver: &NamespaceResolver) -> Option<Element> {
        let (namespace, local) = resolver.resolve_element(tag.name());
        let mut element = Element::named(self.name(namespace, local.into_inner())?);
        for attribute in tag.attributes() {
            let attribute = attribute.ok()?;
            if attribute.key.as_namespace_binding().is_some() {
                continue;
            }
            let (namespace, local) = resolver.resolve_attribute(attribute.key);
            let name = self.name(namespace, local.into_inner())?;
            let mut value = attribute.normalized_value(XmlVersion::Implicit1_0).ok()?.into_owned();
            if name.is(XSI, "type") {
                // Its value is a name too, whose prefix will be gone when we write it.
                let (namespace, local) = resolver.resolve_element(QName(&value));
                if matches!(namespace, ResolveResult::Bound(found) if found.0 == VCLOUD) {
                    value = local.into_inner().to_owned();
                }
            }
            element.attributes.push((name, value));
        }
        Some(element)
    }

    fn name(&mut self, namespace: ResolveResult<'_>, local: &str) -> Option<Name> {
        let namespace = match namespace {
            ResolveResult::Bound(namespace) => namespace.0,
            ResolveResult::Unbound => "",
            ResolveResult::Unknown(_) => return None,
        };
        if !self.0.contains(namespace) {
            self.0.insert(namespace.into());
        }
        Some(Name { namespace: self.0.get(namespace)?.clone(), local: local.to_owned() })
    }
}
