//! Reads XML requests.

use std::str::FromStr;

use super::error::{ApiError, Result};
use super::namespace::{OVF, RASD, VCLOUD, VMW, XSI};
use super::urn;

/// An element. Names are written with the usual prefixes, whichever the request used.
#[derive(Clone, Copy)]
pub struct Node<'a>(pub(super) roxmltree::Node<'a, 'a>);

fn qualified(name: &str) -> (Option<&'static str>, &str) {
    match name.split_once(':') {
        Some(("ovf", local)) => (Some(OVF), local),
        Some(("rasd", local)) => (Some(RASD), local),
        Some(("vmw", local)) => (Some(VMW), local),
        Some(("xsi", local)) => (Some(XSI), local),
        _ => (None, name),
    }
}

impl<'a> Node<'a> {
    pub fn name(self) -> &'a str {
        self.0.tag_name().name()
    }

    pub fn namespace(self) -> Option<&'a str> {
        self.0.tag_name().namespace().filter(|namespace| !namespace.is_empty())
    }

    pub fn is(self, name: &str) -> bool {
        let (namespace, local) = qualified(name);
        self.name() == local && self.namespace() == Some(namespace.unwrap_or(VCLOUD))
    }

    pub fn elements(self) -> impl Iterator<Item = Self> {
        self.0.children().filter(roxmltree::Node::is_element).map(Self)
    }

    pub fn children(self, name: &str) -> impl Iterator<Item = Self> {
        self.elements().filter(move |child| child.is(name))
    }

    /// Follows a path such as `Configuration/FenceMode`.
    pub fn child(self, path: &str) -> Option<Self> {
        path.split('/').try_fold(self, |node, name| node.children(name).next())
    }

    pub fn required(self, path: &str) -> Result<Self> {
        self.child(path).ok_or_else(|| self.incomplete(path))
    }

    pub fn content(self) -> String {
        self.0.children().filter(roxmltree::Node::is_text).filter_map(|text| text.text()).collect()
    }

    pub fn text(self, path: &str) -> Option<String> {
        self.child(path).map(Self::content)
    }

    /// The text, unless it is missing or empty.
    pub fn filled(self, path: &str) -> Option<String> {
        self.text(path).filter(|text| !text.is_empty())
    }

    pub fn value<T: FromStr>(self, path: &str) -> Result<Option<T>> {
        self.filled(path).map(|text| convert(path, &text)).transpose()
    }

    pub fn required_value<T: FromStr>(self, path: &str) -> Result<T> {
        self.value(path)?.ok_or_else(|| self.incomplete(path))
    }

    pub fn flag(self, path: &str) -> Result<Option<bool>> {
        self.text(path).map(|text| boolean(path, &text)).transpose()
    }

    pub fn attr(self, name: &str) -> Option<&'a str> {
        let (namespace, local) = qualified(name);
        let mut attributes = self.0.attributes();
        attributes.find(|it| it.name() == local && it.namespace() == namespace).map(|it| it.value())
    }

    pub fn required_attr(self, name: &str) -> Result<&'a str> {
        self.attr(name).ok_or_else(|| {
            ApiError::bad(format!(
                "Bad request: cvc-complex-type.4: Attribute '{name}' must appear on element '{}'.",
                self.name()
            ))
        })
    }

    pub fn attr_value<T: FromStr>(self, name: &str) -> Result<Option<T>> {
        self.attr(name).map(|text| convert(name, text)).transpose()
    }

    pub fn attr_flag(self, name: &str) -> Result<Option<bool>> {
        self.attr(name).map(|text| boolean(name, text)).transpose()
    }

    /// The URN of the object that this element's `href` points at.
    pub fn target(self) -> Result<String> {
        let href = self.required_attr("href")?;
        urn::from_href(href).ok_or_else(|| {
            ApiError::bad(format!("The reference \"{href}\" of {} is not valid.", self.name()))
        })
    }

    pub fn reference(self, path: &str) -> Result<Option<String>> {
        self.child(path).map(Self::target).transpose()
    }

    fn incomplete(self, missing: &str) -> ApiError {
        ApiError::bad(format!(
            "Bad request: cvc-complex-type.2.4.b: The content of element '{}' is not complete. \
             '{missing}' is expected.",
            self.name()
        ))
    }
}

fn convert<T: FromStr>(name: &str, text: &str) -> Result<T> {
    text.trim().parse().map_err(|_| {
        ApiError::bad(format!("Bad request: '{text}' is not a valid value for '{name}'."))
    })
}

fn boolean(name: &str, text: &str) -> Result<bool> {
    match text.trim() {
        "1" => Ok(true),
        "0" => Ok(false),
        text => convert(name, text),
    }
}
