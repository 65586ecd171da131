//! From a tree to text.

use super::{Element, Name, OVF, VCLOUD, XSI};
use crate::api::{Error, Result};

const XML: &str = "http://www.w3.org/XML/1998/namespace";

/// The first character of `text` that XML has no way to hold.
pub(crate) fn unwritable(text: &str) -> Option<char> {
    text.chars().find(|c| matches!(c, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}'))
}

impl Element {
    pub(in crate::api) fn document(&self) -> Result<String> {
        let mut out = String::from(r#"<?xml version="1.0" encoding="UTF-8"?>"#);
        self.write(&mut out, None)?;
        Ok(out)
    }

    /// `inherited` is the default namespace, which the root has yet to declare.
    fn write(&self, out: &mut String, inherited: Option<&str>) -> Result<()> {
        let default = if self.name.namespace.is_empty() { "" } else { VCLOUD };
        let mut attributes: Vec<(String, &str)> = Vec::new();
        if inherited != Some(default) {
            attributes.push(("xmlns".to_owned(), default));
        }
        if inherited.is_none() {
            attributes.extend([("xmlns:ovf".to_owned(), OVF), ("xmlns:xsi".to_owned(), XSI)]);
        }
        let tag = qualified(&self.name, default, &mut attributes);
        for (name, value) in &self.attributes {
            let name = qualified(name, "", &mut attributes);
            attributes.push((name, value));
        }

        out.extend(["<", &tag]);
        for (name, value) in attributes {
            out.extend([" ", &name, "=\""]);
            escape(out, value, &name)?;
            out.push('"');
        }
        out.push('>');
        escape(out, &self.text, &tag)?;
        self.children.iter().try_for_each(|child| child.write(out, Some(default)))?;
        out.extend(["</", &tag, ">"]);
        Ok(())
    }
}

/// `name` with its prefix, which is added to `attributes` if the root does not declare it.
fn qualified<'a>(name: &'a Name, bare: &str, attributes: &mut Vec<(String, &'a str)>) -> String {
    let prefix = match &*name.namespace {
        namespace if namespace == bare => return name.local.clone(),
        OVF => "ovf".to_owned(),
        XSI => "xsi".to_owned(),
        XML => "xml".to_owned(),
        namespace => {
            let prefix = format!("ns{}", attributes.len());
            attributes.push((format!("xmlns:{prefix}"), namespace));
            prefix
        }
    };
    format!("{prefix}:{}", name.local)
}

fn escape(out: &mut String, text: &str, place: &str) -> Result<()> {
    if let Some(character) = unwritable(text) {
        return Err(Error::invalid(format!("`{place}` holds {character:?}, which XML cannot")));
    }
    for character in text.chars() {
        out.push_str(match character {
            '<' => "&lt;",
            '>' => "&gt;",
            '&' => "&amp;",
            '"' => "&quot;",
            // A parser would turn these into something else.
            '\r' => "&#13;",
            '\n' => "&#10;",
            '\t' => "&#9;",
            plain => {
                out.push(plain);
                continue;
            }
        });
    }
    Ok(())
}
