//! An object in state, as its platform now reports it.

use super::{Drift, Identity};
use crate::FieldPath;
use crate::backend::erased::{Link, ResourceKind};
use crate::data::Data;
use crate::diff::{self, Baseline};
use crate::state::{Notes, ObjectId, Vault};

/// How an object that the engine did not create becomes ours.
#[derive(Clone, PartialEq)]
pub(crate) enum Takeover {
    /// By this id.
    Import(String),
    /// From Terraform's entry.
    Adoption,
}

#[derive(Clone)]
pub(crate) struct Existing {
    /// Where state holds it, before any move.
    pub stored_as: ObjectId,
    pub kind: &'static dyn ResourceKind,
    /// What it was read through. An object that is forgotten is not read, nor is any offline.
    pub link: Option<Link>,
    pub is_forgotten: bool,
    /// With any open intent settled, and dependencies under their new addresses.
    pub notes: Notes,
    /// As it was stored, unless it has been read and is still the same. An interrupted operation
    /// leaves nothing sure to compare with.
    pub then: Option<Data>,
    /// `None` if it is gone.
    pub now: Option<Data>,
    /// Set if state does not hold it as ours yet.
    pub takeover: Option<Takeover>,
}

impl Existing {
    pub(crate) fn identity(&self) -> Option<Identity> {
        Identity::of(self.link.as_ref(), self.kind, self.now.as_ref()?)
    }

    pub(super) fn drift(
        &self,
        id: &ObjectId,
        declared: Option<&Data>,
        ignored: &[FieldPath],
        vault: &Vault,
    ) -> Option<Drift> {
        let (address, then) = (id.address.clone(), self.then.as_ref()?);
        let Some(now) = &self.now else { return Some(Drift { address, fields: None }) };
        if then == now {
            return None;
        }
        let (spec, mut then) = (self.kind.info().spec, then.clone());
        let mut now = now.clone();
        now.hide_like(spec, declared.unwrap_or(&Data::Unset));
        vault.recognise(spec, &mut then, &now);
        let fields = diff::drift(
            spec,
            Baseline { object: &then, managed: &self.notes.managed, ignored },
            &now,
        );
        (!fields.is_empty()).then_some(Drift { address, fields: Some(fields) })
    }
}
