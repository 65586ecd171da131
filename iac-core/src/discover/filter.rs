//! Which objects to look for.

use crate::backend::Found;

/// Narrows a search. An object must meet one of the values given for each kind of condition.
///
/// In a pattern, `*` stands for any text.
///
/// ```
/// let web_vms = iac_core::discover::Filter::new().of_type("*_vm").named("web-*").named("www");
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Filter {
    pub(super) providers: Vec<String>,
    pub(super) types: Vec<String>,
    names: Vec<String>,
    ids: Vec<String>,
    tags: Vec<String>,
}

impl Filter {
    /// Lets everything through.
    pub fn new() -> Self {
        Self::default()
    }

    /// On this provider, such as `proxmox`, or `proxmox.backup` for an alias.
    pub fn provider(mut self, pattern: impl Into<String>) -> Self {
        self.providers.push(pattern.into());
        self
    }

    /// Of this type, such as `vcd_vapp_vm`.
    pub fn of_type(mut self, pattern: impl Into<String>) -> Self {
        self.types.push(pattern.into());
        self
    }

    /// With this name on the platform.
    pub fn named(mut self, pattern: impl Into<String>) -> Self {
        self.names.push(pattern.into());
        self
    }

    /// With this import id, such as `pve1/*`.
    pub fn with_id(mut self, pattern: impl Into<String>) -> Self {
        self.ids.push(pattern.into());
        self
    }

    /// With this tag.
    pub fn tagged(mut self, pattern: impl Into<String>) -> Self {
        self.tags.push(pattern.into());
        self
    }

    pub(super) fn admits(&self, found: &Found) -> bool {
        let is_tagged = self.tags.is_empty() || found.tags.iter().any(|tag| meets(&self.tags, tag));
        is_tagged && meets(&self.names, &found.name) && meets(&self.ids, &found.id)
    }
}

/// Whether `text` matches one of `patterns`, or there are none.
pub(super) fn meets(patterns: &[String], text: &str) -> bool {
    patterns.is_empty() || patterns.iter().any(|pattern| matches(pattern, text))
}

pub(super) fn matches(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    let skip =
        |left| middle.split('*').try_fold(left, |left: &str, part| Some(left.split_once(part)?.1));
    between.and_then(skip).is_some()
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn a_star_is_any_text_and_the_rest_is_itself() {
        for (pattern, text) in [("*", ""), ("web-*", "web-1"), ("*a*b*", "xaxb"), ("a.[", "a.[")] {
            assert!(matches(pattern, text), "{pattern} {text}");
        }
        for (pattern, text) in [("web", "web-1"), ("ab*ba", "aba"), ("*a*b*", "ba"), ("a.", "ab")] {
            assert!(!matches(pattern, text), "{pattern} {text}");
        }
    }
}
