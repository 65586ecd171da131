//! A small XML tree. Names are matched by namespace, and what we do not know survives a round trip.

mod read;
mod write;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

pub(crate) use write::unwritable;

use super::{Error, Result};

pub(super) const VCLOUD: &str = "http://www.vmware.com/vcloud/v1.5";
pub(super) const OVF: &str = "http://schemas.dmtf.org/ovf/envelope/1";
pub(super) const XSI: &str = "http://www.w3.org/2001/XMLSchema-instance";

#[derive(Clone, PartialEq, Eq)]
struct Name {
    namespace: Arc<str>,
    local: String,
}

impl Name {
    fn new(namespace: &str, local: &str) -> Self {
        Self { namespace: namespace.into(), local: local.to_owned() }
    }

    fn is(&self, namespace: &str, local: &str) -> bool {
        self.local == local && *self.namespace == *namespace
    }
}

/// Methods that take a bare name look for it in this element's own namespace.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Element {
    name: Name,
    attributes: Vec<(Name, String)>,
    children: Vec<Element>,
    text: String,
    origin: Origin,
}

/// The request whose reply held an element. It is for errors, and makes no two elements differ.
#[derive(Clone, Default, Eq)]
struct Origin(Option<Arc<str>>);

impl PartialEq for Origin {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Element {
    pub(super) fn new(name: &str) -> Self {
        Self::new_in(VCLOUD, name)
    }

    pub(super) fn new_in(namespace: &str, name: &str) -> Self {
        Self::named(Name::new(namespace, name))
    }

    fn named(name: Name) -> Self {
        let (attributes, children, text, origin) = Default::default();
        Self { name, attributes, children, text, origin }
    }

    /// An OVF section, which has to start with `Info`.
    pub(super) fn section(name: &str) -> Self {
        Self::new(name).with(Self::new_in(OVF, "Info"))
    }

    pub(super) fn reference(name: &str, href: String) -> Self {
        Self::new(name).with_attribute("href", href)
    }

    pub(super) fn name(&self) -> &str {
        &self.name.local
    }

    pub(super) fn attribute(&self, name: &str) -> Option<&str> {
        self.attribute_in("", name)
    }

    pub(super) fn attribute_in(&self, namespace: &str, name: &str) -> Option<&str> {
        let found = self.attributes.iter().find(|(found, _)| found.is(namespace, name));
        found.map(|(_, value)| value.as_str())
    }

    /// The attribute's value, or the empty text.
    pub(super) fn string(&self, attribute: &str) -> String {
        self.attribute(attribute).unwrap_or_default().to_owned()
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Self> {
        self.children.iter()
    }

    pub(super) fn all_mut(&mut self) -> impl Iterator<Item = &mut Self> {
        self.children.iter_mut()
    }

    pub(super) fn children<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Self> {
        self.all().filter(move |child| child.name.is(&self.name.namespace, name))
    }

    pub(super) fn child(&self, name: &str) -> Option<&Self> {
        self.all().find(|child| child.name.is(&self.name.namespace, name))
    }

    pub(super) fn child_mut(&mut self, name: &str) -> Option<&mut Self> {
        self.children.iter_mut().find(|child| child.name.is(&self.name.namespace, name))
    }

    /// The `name`s inside the child `list`.
    pub(super) fn listed<'a>(
        &'a self,
        list: &str,
        name: &'a str,
    ) -> impl Iterator<Item = &'a Self> {
        self.child(list).into_iter().flat_map(move |list| list.children(name))
    }

    pub(super) fn text(&self, child: &str) -> Option<&str> {
        self.child(child).map(|child| child.text.as_str())
    }

    /// The child's value. An absent or empty child has none, and a malformed one is an error.
    pub(super) fn value<T: FromStr>(&self, child: &str) -> Result<Option<T>> {
        let text = self.text(child).map(str::trim).filter(|text| !text.is_empty());
        text.map(|text| text.parse().map_err(|_| self.malformed(child))).transpose()
    }

    pub(super) fn required<T: FromStr>(&self, child: &str) -> Result<T> {
        self.value(child)?.ok_or_else(|| self.malformed(child))
    }

    pub(super) fn flag(&self, child: &str) -> Option<bool> {
        self.text(child).map(is_true)
    }

    pub(super) fn flag_attribute(&self, name: &str) -> bool {
        self.attribute(name).is_some_and(is_true)
    }

    pub(super) fn malformed(&self, part: &str) -> Error {
        Error::unexpected(format!("`{part}` of a `{}` is missing or malformed", self.name()))
            .about(self.origin.0.as_deref().unwrap_or_default())
    }

    pub(super) fn set_origin(&mut self, request: &Arc<str>) {
        self.origin = Origin(Some(request.clone()));
        self.children.iter_mut().for_each(|child| child.set_origin(request));
    }

    pub(super) fn with(mut self, child: impl Into<Option<Self>>) -> Self {
        self.children.extend(child.into());
        self
    }

    pub(super) fn with_all(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.children.extend(children);
        self
    }

    pub(super) fn with_text(self, child: &str, text: impl ToString) -> Self {
        let child = self.leaf(child, text.to_string());
        self.with(child)
    }

    pub(super) fn with_optional(self, child: &str, text: Option<impl ToString>) -> Self {
        text.into_iter().fold(self, |element, text| element.with_text(child, text))
    }

    pub(super) fn with_attribute(self, name: &str, value: impl ToString) -> Self {
        self.with_attribute_in("", name, value)
    }

    pub(super) fn with_attribute_in(
        mut self,
        namespace: &str,
        name: &str,
        value: impl ToString,
    ) -> Self {
        self.attributes.retain(|(found, _)| !found.is(namespace, name));
        self.attributes.push((Name::new(namespace, name), value.to_string()));
        self
    }

    pub(super) fn push(&mut self, child: Self) {
        self.children.push(child);
    }

    pub(super) fn retain(&mut self, keep: impl FnMut(&Self) -> bool) {
        self.children.retain(keep);
    }

    pub(super) fn without(mut self, child: &str) -> Self {
        self.retain(|found| found.name() != child);
        self
    }

    /// Puts `child` in place of its namesake, or else where the schema's `order` has it.
    pub(super) fn put(&mut self, order: &[&str], child: Self) {
        if let Some(old) = self.children.iter_mut().find(|old| old.name == child.name) {
            *old = child;
            return;
        }
        let rank = |element: &Self| order.iter().position(|name| *name == element.name());
        let later = self.children.iter().position(|old| rank(old) > rank(&child));
        self.children.insert(later.unwrap_or(self.children.len()), child);
    }

    /// As [`put`](Self::put) for a child that holds text. `None` removes it.
    pub(super) fn set(&mut self, order: &[&str], child: &str, text: Option<impl ToString>) {
        match text {
            Some(text) => self.put(order, self.leaf(child, text.to_string())),
            None => self.retain(|found| found.name() != child),
        }
    }

    fn leaf(&self, name: &str, text: String) -> Self {
        Self { text, ..Self::new_in(&self.name.namespace, name) }
    }
}

fn is_true(text: &str) -> bool {
    matches!(text.trim(), "true" | "1")
}

// The contents may be a password.
impl fmt::Debug for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{}>", self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_matched_by_namespace_and_not_by_prefix() {
        let vm = Element::parse(&format!(
            r#"<a:Vm xmlns:a="{VCLOUD}" xmlns="{OVF}" xmlns:o="{OVF}" o:href="no" href="yes">
                 <Description>no</Description><a:Description>yes</a:Description>
               </a:Vm>"#
        ))
        .unwrap();
        assert_eq!((vm.attribute("href"), vm.text("Description")), (Some("yes"), Some("yes")));
    }

    #[test]
    fn what_we_do_not_know_survives() {
        let given = Element::parse(&format!(
            r#"<v:Vm xmlns:v="{VCLOUD}" xmlns:x="urn:x" xmlns:i="{XSI}" x:a="1" xml:lang="cs">
                 <x:New i:type="v:Kind"><Bare><v:Back><![CDATA[a<b]]></v:Back></Bare></x:New>
               </v:Vm>"#
        ))
        .unwrap();
        assert_eq!(Element::parse(&given.document().unwrap()).unwrap(), given);
        assert!(given.document().unwrap().contains(r#"xsi:type="Kind""#));
    }

    #[test]
    fn a_new_child_goes_where_the_schema_has_it() {
        let mut section = Element::section("S").with_text("A", 1).with_text("C", 3);
        for name in ["D", "B", "A"] {
            section.set(&["A", "B", "C", "D"], name, Some(0));
        }
        let names: Vec<_> = section.all().map(Element::name).collect();
        assert_eq!((names, section.text("A")), (vec!["Info", "A", "B", "C", "D"], Some("0")));
    }

    #[test]
    fn broken_and_bottomless_documents_are_refused() {
        let deep = "<a>".repeat(100_000);
        for text in ["", "<a>", "<a></b>", "<a>&bomb;</a>", "<p:a/>", "<!DOCTYPE a><a/>", &deep] {
            assert!(Element::parse(text).is_err(), "{text:.20}");
        }
    }

    proptest::proptest! {
        #[test]
        fn text_comes_back_or_is_refused(text in "[<>&\"'\\]\r\n\t a\u{1}é\u{85}\u{2028}]{0,12}") {
            let sent = Element::new("A").with_attribute("b", &text).with_text("C", &text);
            match sent.document() {
                Ok(document) => proptest::prop_assert_eq!(Element::parse(&document).unwrap(), sent),
                Err(_) => proptest::prop_assert!(unwritable(&text).is_some()),
            }
        }
    }
}
