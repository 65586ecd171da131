//! Builds XML documents.

use std::fmt::Display;

use super::namespace::{OVF, RASD, VCLOUD, VMW, XSI};

const VSSD: &str = "http://schemas.dmtf.org/wbem/wscim/1/cim-schema/2/CIM_VirtualSystemSettingData";
pub const PROLOG: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n";

/// Such as `application/vnd.vmware.vcloud.vApp+xml` for `vApp`.
pub fn media_type(name: &str) -> String {
    format!("application/vnd.vmware.vcloud.{name}+xml")
}

/// An element, with its attributes and content already written out.
#[derive(Clone, Debug)]
#[must_use]
pub struct Element {
    name: &'static str,
    attributes: String,
    content: String,
}

impl Element {
    pub fn new(name: &'static str) -> Self {
        Self { name, attributes: String::new(), content: String::new() }
    }

    pub fn attr(mut self, name: &str, value: impl Display) -> Self {
        self.attributes.extend([" ", name, "=\""]);
        escape(&value.to_string(), true, &mut self.attributes);
        self.attributes.push('"');
        self
    }

    pub fn attr_if(self, name: &str, value: Option<impl Display>) -> Self {
        match value {
            Some(value) => self.attr(name, value),
            None => self,
        }
    }

    pub fn text(mut self, text: impl Display) -> Self {
        escape(&text.to_string(), false, &mut self.content);
        self
    }

    pub fn child(mut self, child: Self) -> Self {
        child.write(&mut self.content);
        self
    }

    pub fn children(self, children: impl IntoIterator<Item = Self>) -> Self {
        children.into_iter().fold(self, Self::child)
    }

    /// Adds a child that holds only text.
    pub fn leaf(self, name: &'static str, text: impl Display) -> Self {
        self.child(Self::new(name).text(text))
    }

    pub fn leaf_if(self, name: &'static str, text: Option<impl Display>) -> Self {
        self.children(text.map(|text| Self::new(name).text(text)))
    }

    /// Wraps the children, or gives nothing if there are none.
    pub fn around(name: &'static str, children: impl IntoIterator<Item = Self>) -> Option<Self> {
        Some(Self::new(name).children(children)).filter(|wrapper| !wrapper.content.is_empty())
    }

    /// As a real server does, it declares every namespace, and its own twice.
    pub fn into_document(self) -> String {
        let prefixes = [
            ("ovf", OVF),
            ("vssd", VSSD),
            ("rasd", RASD),
            ("vmw", VMW),
            ("xsi", XSI),
            ("ns10", VCLOUD),
        ];
        let root = prefixes.iter().fold(self.attr("xmlns", VCLOUD), |root, (prefix, namespace)| {
            root.attr(&format!("xmlns:{prefix}"), namespace)
        });
        let mut document = PROLOG.to_owned();
        root.write(&mut document);
        document
    }

    pub fn write(&self, out: &mut String) {
        out.extend(["<", self.name, &self.attributes]);
        if self.content.is_empty() {
            out.push_str("/>");
        } else {
            out.extend([">", &self.content, "</", self.name, ">"]);
        }
    }
}

fn escape(text: &str, in_attribute: bool, out: &mut String) {
    if text
        .bytes()
        .all(|byte| matches!(byte, b' '..=b'~') && !matches!(byte, b'&' | b'<' | b'>' | b'"'))
    {
        return out.push_str(text);
    }
    for character in text.chars() {
        match character {
            '&' => out.push_str("&amp;"),
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '\r' => out.push_str("&#13;"),
            '"' if in_attribute => out.push_str("&quot;"),
            '\n' if in_attribute => out.push_str("&#10;"),
            '\t' if in_attribute => out.push_str("&#9;"),
            '\n' | '\t' => out.push(character),
            // XML has no way to write these. They can only come from JSON or from a test.
            '\0'..='\x1f' | '\u{fffe}' | '\u{ffff}' => out.push(char::REPLACEMENT_CHARACTER),
            _ => out.push(character),
        }
    }
}
