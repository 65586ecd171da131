//! Addresses, spelt as Terraform spells them: `module.web["a"].vm_type.name[0]`.

use std::cmp::Ordering;
use std::fmt::{self, Write};
use std::hash::{Hash, Hasher};
use std::str::FromStr;
use std::sync::Arc;

use crate::text::is_hidden;
use crate::{Error, Result};

/// What tells the members of a collection apart.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Key {
    /// A position, as `count` gives.
    Index(usize),
    /// A name, as `for_each` gives.
    Name(String),
}

impl From<usize> for Key {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

impl From<String> for Key {
    fn from(name: String) -> Self {
        Self::Name(name)
    }
}

impl From<&str> for Key {
    fn from(name: &str) -> Self {
        Self::Name(name.to_owned())
    }
}

/// Prints the key as it stands between the brackets of an address.
impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Index(index) => write!(f, "{index}"),
            Self::Name(name) => f.write_str(&quoted(name)),
        }
    }
}

/// `text` as an HCL string literal.
pub(crate) fn quoted(text: &str) -> String {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~') && !b"\"\\{".contains(&byte)) {
        return ["\"", text, "\""].concat();
    }
    let mut literal = String::with_capacity(text.len() + 2);
    literal.push('"');
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '"' | '\\' => literal.extend(['\\', c]),
            '\n' => literal.push_str("\\n"),
            '\r' => literal.push_str("\\r"),
            '\t' => literal.push_str("\\t"),
            '$' | '%' if chars.peek() == Some(&'{') => literal.extend([c, c]),
            _ if is_hidden(c) => {
                let _ = write!(literal, "\\u{:04x}", u32::from(c));
            }
            _ => literal.push(c),
        }
    }
    literal.push('"');
    literal
}

/// The address of one instance of a resource or data source.
///
/// ```
/// let address: iac_core::Address = r#"module.web.terraform_data.vm["a"]"#.parse()?;
/// assert_eq!(address.module(), "module.web");
/// assert_eq!(address.name(), "vm");
/// # Ok::<(), iac_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Address(Arc<Parts>);

struct Parts {
    text: String,
    module_end: usize,
    type_start: usize,
    name_start: usize,
    name_end: usize,
    key: Option<Key>,
}

impl Address {
    pub(crate) fn new(
        module: &str,
        is_data: bool,
        type_name: &str,
        name: &str,
        key: Option<Key>,
    ) -> Self {
        let dot = if module.is_empty() { "" } else { "." };
        let mode = if is_data { "data." } else { "" };
        let (open, shown, close) = match &key {
            Some(Key::Name(name)) => ("[", quoted(name), "]"),
            Some(Key::Index(index)) => ("[", index.to_string(), "]"),
            None => ("", String::new(), ""),
        };
        let text = [module, dot, mode, type_name, ".", name, open, &shown, close].concat();
        let name_end = text.len() - open.len() - shown.len() - close.len();
        let name_start = name_end - name.len();
        let type_start = name_start - 1 - type_name.len();
        let module_end = module.len();
        Self(Arc::new(Parts { text, module_end, type_start, name_start, name_end, key }))
    }

    /// The whole address.
    pub fn as_str(&self) -> &str {
        &self.0.text
    }

    /// The module's address, which is empty for the root.
    pub fn module(&self) -> &str {
        &self.0.text[..self.0.module_end]
    }

    /// The resource's type, such as `terraform_data`.
    pub fn type_name(&self) -> &str {
        &self.0.text[self.0.type_start..self.0.name_start - 1]
    }

    /// The name that the stack gave.
    pub fn name(&self) -> &str {
        &self.0.text[self.0.name_start..self.0.name_end]
    }

    /// The `for_each` key or `count` index.
    pub fn key(&self) -> Option<&Key> {
        self.0.key.as_ref()
    }

    /// Whether this is the address of a data source.
    pub fn is_data(&self) -> bool {
        self.0.type_start > self.0.module_end + 1
    }

    /// The address without its key, which all instances of one resource share.
    pub(crate) fn resource(&self) -> &str {
        &self.0.text[..self.0.name_end]
    }

    /// The modules around it, outermost first: the address, the name and the key of each.
    pub(crate) fn modules(&self) -> impl Iterator<Item = (String, &str, Option<Key>)> {
        let calls = segments(self.module()).unwrap_or_default().into_iter().skip(1).step_by(2);
        calls.scan(String::new(), |parent, (name, key)| {
            *parent = child_module(parent, name, key.as_ref());
            Some((parent.clone(), name, key))
        })
    }

    /// Another instance of the same resource.
    pub(crate) fn with_key(&self, key: Option<Key>) -> Self {
        Self::new(self.module(), self.is_data(), self.type_name(), self.name(), key)
    }

    /// The address as Terraform's `dependencies` have it: without any key, even of a module.
    pub(crate) fn without_keys(&self) -> String {
        let prefixes: Vec<&str> = self.prefixes().collect();
        let mut name = String::new();
        let mut start = 0;
        for prefix in prefixes.iter().rev() {
            let segment = &prefix[start..];
            if !segment.starts_with('[') {
                name.push_str(segment);
            }
            start = prefix.len();
        }
        name
    }

    /// Every start of this address that names it or something around it, longest first.
    pub(crate) fn prefixes(&self) -> impl Iterator<Item = &str> {
        let text = self.as_str();
        let mut ends = Vec::new();
        let (mut in_quotes, mut escaped) = (false, false);
        for (at, byte) in text.bytes().enumerate() {
            match byte {
                _ if escaped => escaped = false,
                b'\\' => escaped = true,
                b'"' => in_quotes = !in_quotes,
                b'.' | b'[' if !in_quotes => ends.push(at),
                _ => {}
            }
        }
        ends.push(text.len());
        ends.into_iter().rev().map(move |end| &text[..end])
    }
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.parse()? {
            Target::Resource(address) => Ok(address),
            Target::Module(_) => Err(Error::new(format!("{text} is a module, not a resource"))),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl AsRef<str> for Address {
    fn as_ref(&self) -> &str {
        &self.0.text
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl PartialEq for Address {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl PartialEq<&str> for Address {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl Eq for Address {}

impl Hash for Address {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl Ord for Address {
    fn cmp(&self, other: &Self) -> Ordering {
        let (ours, theirs) = (&*self.0, &*other.0);
        let resources =
            ours.text.as_bytes()[..ours.name_end].cmp(&theirs.text.as_bytes()[..theirs.name_end]);
        resources.then_with(|| ours.key.cmp(&theirs.key))
    }
}

impl PartialOrd for Address {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// An address as a user types it: a module, a resource or one of its instances.
#[derive(Clone, Debug)]
pub(crate) enum Target {
    Module(String),
    Resource(Address),
}

impl Target {
    pub(crate) fn as_str(&self) -> &str {
        match self {
            Self::Module(path) => path,
            Self::Resource(address) => address.as_str(),
        }
    }

    pub(crate) fn contains(&self, address: &Address) -> bool {
        let rest = address.as_str().strip_prefix(self.as_str());
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse_target(text).ok_or_else(|| {
            Error::new(format!("`{text}` is not an address")).with_detail(
                "Write TYPE.NAME, TYPE.NAME[0] or TYPE.NAME[\"KEY\"], after any module.NAME. \
                 In a shell, put it in single quotes.",
            )
        })
    }
}

/// The address of the module `name` inside `parent`.
pub(crate) fn child_module(parent: &str, name: &str, key: Option<&Key>) -> String {
    let dot = if parent.is_empty() { "" } else { "." };
    let key = key.map(|key| format!("[{key}]")).unwrap_or_default();
    format!("{parent}{dot}module.{name}{key}")
}

pub(crate) fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
}

fn parse_target(text: &str) -> Option<Target> {
    let segments = segments(text)?;
    let mut rest = segments.as_slice();
    let mut module = String::new();
    while let [("module", None), (name, key), tail @ ..] = rest {
        module = child_module(&module, name, key.as_ref());
        rest = tail;
    }
    let (is_data, type_name, name, key) = match rest {
        [] => return Some(Target::Module(module)),
        [("data", None), (type_name, None), (name, key)] => (true, type_name, name, key),
        [(type_name, None), (name, key)] => (false, type_name, name, key),
        _ => return None,
    };
    Some(Target::Resource(Address::new(&module, is_data, type_name, name, key.clone())))
}

fn segments(mut text: &str) -> Option<Vec<(&str, Option<Key>)>> {
    let mut segments = Vec::new();
    loop {
        let (name, rest) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
        let (key, rest) = match rest.strip_prefix('[') {
            Some(inside) => parse_key(inside).map(|(key, rest)| (Some(key), rest))?,
            None => (None, rest),
        };
        segments.push((is_identifier(name).then_some(name)?, key));
        if rest.is_empty() {
            return Some(segments);
        }
        text = rest.strip_prefix('.')?;
    }
}

/// Reads a key and its closing bracket.
fn parse_key(text: &str) -> Option<(Key, &str)> {
    let Some(literal) = text.strip_prefix('"') else {
        let (digits, rest) = text.split_once(']')?;
        return Some((Key::Index(digits.parse().ok()?), rest));
    };
    let mut name = String::new();
    let mut chars = literal.chars();
    loop {
        match chars.next()? {
            '"' => return Some((Key::Name(name), chars.as_str().strip_prefix(']')?)),
            '\\' => name.push(match chars.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                c @ ('"' | '\\') => c,
                c @ ('u' | 'U') => {
                    let digits: String =
                        chars.by_ref().take(if c == 'u' { 4 } else { 8 }).collect();
                    char::from_u32(u32::from_str_radix(&digits, 16).ok()?)?
                }
                _ => return None,
            }),
            c @ ('$' | '%')
                if chars.as_str().strip_prefix(c).is_some_and(|r| r.starts_with('{')) => {}
            c => name.push(c),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn parts_are_found_inside_keyed_modules() {
        let address: Address = r#"module.vm["a.b[\"c\"]"].data.kind.nic[10]"#.parse().unwrap();
        assert_eq!(address.module(), r#"module.vm["a.b[\"c\"]"]"#);
        assert!(address.is_data());
        assert_eq!((address.type_name(), address.name()), ("kind", "nic"));
        assert_eq!(address.key(), Some(&Key::Index(10)));
    }

    #[test]
    fn indexes_sort_as_numbers() {
        assert!("a.b[2]".parse::<Address>().unwrap() < "a.b[10]".parse().unwrap());
    }

    #[test]
    fn malformed_addresses_are_refused() {
        for text in ["", "a", "a.b[c]", "a.b[\"c]", "a[0].b", "a.b.c", "a.b[0]x", "module.m", "1.b"]
        {
            assert!(text.parse::<Address>().is_err(), "{text}");
        }
    }

    proptest! {
        #[test]
        fn any_key_can_be_typed_back(key in r#"(?s)([$%{"\\.\[\]]|.)*"#) {
            let address = Address::new("", false, "kind", "name", Some(key.clone().into()));
            let typed: Address = address.as_str().parse().unwrap();
            prop_assert_eq!(typed.key(), Some(&Key::Name(key)));
            prop_assert_eq!(crate::text::printable(address.as_str()), address.as_str());
        }
    }
}
