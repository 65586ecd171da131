//! Building the smallest change of a config. Proxmox replaces an option whole, so one that has
//! several properties is edited in place.

use crate::api::{Params, PropertyString, Result, ToParam, VmUpdate};

/// What is to become of one option or property.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Wish {
    Keep,
    Set(String),
    Clear,
}

impl Wish {
    /// In place of clearing, goes back to `default`.
    pub(crate) fn or(self, default: &str) -> Self {
        if self == Self::Clear { Self::Set(default.to_owned()) } else { self }
    }

    /// Leaves a value that must be there.
    pub(crate) fn or_keep(self) -> Self {
        if self == Self::Clear { Self::Keep } else { self }
    }
}

/// A VM, or a part of one, as it is and as it should be. Only what differs is touched.
pub(crate) struct Transition<'a, T> {
    pub before: Option<&'a T>,
    pub after: &'a T,
    /// Whether what `after` lacks is removed. At creation it is inherited instead.
    pub resets: bool,
}

impl<'a, T> Transition<'a, T> {
    pub(crate) fn part<P>(&self, before: Option<&'a P>, after: &'a P) -> Transition<'a, P> {
        Transition { before, after, resets: self.resets }
    }

    pub(crate) fn wish<V: ToParam>(&self, get: impl Fn(&'a T) -> Option<V>) -> Wish {
        let spell = |object| get(object).map(|value| value.to_param());
        match (self.before.and_then(spell), spell(self.after)) {
            (before, after) if before == after => Wish::Keep,
            (_, Some(text)) if !text.is_empty() => Wish::Set(text),
            (_, None) if !self.resets => Wish::Keep,
            _ => Wish::Clear,
        }
    }

    /// Leaves the default unwritten, since writing it would leave a change pending for nothing.
    pub(crate) fn flag(&self, default: bool, get: impl Fn(&'a T) -> Option<bool>) -> Wish {
        let before = self.before.and_then(&get).unwrap_or(default);
        match get(self.after).unwrap_or(if self.resets { default } else { before }) {
            after if after == before => Wish::Keep,
            after if after == default => Wish::Clear,
            after => Wish::Set(after.to_param()),
        }
    }
}

/// The options to set and to delete.
pub(crate) struct Edit<'a> {
    /// The options as they will be at the next start, if nothing is changed.
    pub(crate) options: &'a Params,
    pub set: Params,
    pub delete: Vec<String>,
    /// The datastores on which it allocates.
    pub datastores: Vec<String>,
}

impl<'a> Edit<'a> {
    pub(crate) fn new(options: &'a Params) -> Self {
        Self { options, set: Params::new(), delete: Vec::new(), datastores: Vec::new() }
    }

    pub(crate) fn option(&mut self, key: &str, wish: Wish) {
        match wish {
            Wish::Set(value) if self.options.get(key) != Some(&value) => self.set.set(key, value),
            Wish::Clear if self.has(key) => self.delete.push(key.to_owned()),
            _ => {}
        }
    }

    /// Edits the properties of the option `key`, and keeps those that it does not name.
    pub(crate) fn properties<const N: usize>(
        &mut self,
        key: &str,
        default_key: Option<&str>,
        wishes: [(&str, Wish); N],
    ) -> Result<()> {
        if wishes.iter().all(|(_, wish)| *wish == Wish::Keep) {
            return Ok(());
        }
        let before = PropertyString::parse(self.options.get(key).unwrap_or_default(), default_key)?;
        self.replace(key, &before, edited(before.clone(), wishes)?);
        Ok(())
    }

    pub(crate) fn replace(&mut self, key: &str, before: &PropertyString, after: PropertyString) {
        if after != *before {
            let wish = if after.is_empty() { Wish::Clear } else { Wish::Set(after.to_string()) };
            self.option(key, wish);
        }
    }

    /// Whether the option exists, and this edit has not deleted it.
    pub(crate) fn has(&self, key: &str) -> bool {
        self.options.get(key).is_some() && !self.delete.iter().any(|deleted| deleted == key)
    }

    /// Names again what a failed try left pending. Proxmox hot-plugs only what a request names.
    pub(crate) fn repeat(&mut self, tried: &Params, deleted: &[String], pending: &[String]) {
        for key in pending {
            match self.options.get(key) {
                Some(value) if tried.get(key).is_some() && self.set.get(key).is_none() => {
                    self.set.set(key, value);
                }
                None if deleted.contains(key) => {
                    self.delete.push(key.clone());
                    self.set.extend(tried.get("force").map(|force| ("force", force)));
                }
                _ => {}
            }
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.set.is_empty() && self.delete.is_empty()
    }

    pub(crate) fn into_update(self) -> VmUpdate {
        self.delete.into_iter().fold(self.set.into(), VmUpdate::delete)
    }
}

pub(crate) fn edited<const N: usize>(
    mut properties: PropertyString,
    wishes: [(&str, Wish); N],
) -> Result<PropertyString> {
    for (key, wish) in wishes {
        match wish {
            Wish::Keep => {}
            Wish::Set(value) => properties.set(key, value)?,
            Wish::Clear => drop(properties.remove(key)),
        }
    }
    Ok(properties)
}
