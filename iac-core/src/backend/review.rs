//! A backend's say in the plan of one resource.

use std::fmt;

use super::{Claim, Draft};
use crate::data::{BlockSpec, Data, FieldSpec, Step, flags};
use crate::schema::Attribute;
use crate::{Address, Diagnostic, Effect, Error, Field, FieldChange, FieldPath};

/// Lets a backend validate a declaration, fill in what it can foresee, and say what changes do.
///
/// A change that replaces the object is reviewed a second time, as a creation.
pub struct Review<'a, R> {
    pub(crate) draft: &'a mut Draft,
    pub(crate) prior: Option<&'a R>,
}

impl<'a, R> Review<'a, R> {
    /// The resource's address.
    pub fn address(&self) -> &Address {
        self.draft.reading.address()
    }

    /// The object as it is now, or `None` if it is to be created.
    pub fn prior(&self) -> Option<&'a R> {
        self.prior
    }

    /// Whether the stack refers to `field`.
    pub fn wants(&self, field: impl Into<FieldPath>) -> bool {
        self.draft.reading.wants(field)
    }

    /// Whether `ignore_changes` covers `field`. It covers nothing in a creation.
    pub fn ignores(&self, field: impl Into<FieldPath>) -> bool {
        let path = field.into();
        let mut ignored = self.draft.prior.iter().flat_map(|prior| &prior.ignored);
        ignored.any(|pattern| path.is_within(pattern))
    }

    /// What would change, as the review stands. It is empty for a creation.
    pub fn changes(&self) -> Vec<FieldChange> {
        self.draft.diff().changes
    }

    /// Fails the plan. Name the value, and say what to write instead.
    pub fn error(&mut self, field: impl Into<FieldPath>, error: impl Into<Error>) {
        self.draft.diagnostics.extend(located(field.into(), error.into()));
    }

    /// Adds a warning to the plan.
    pub fn warn(&mut self, field: impl Into<FieldPath>, warning: impl Into<String>) {
        self.draft.diagnostics.push(Diagnostic::warning(warning).with_field(field.into()));
    }

    /// Fails the plan because an object with this one's `identity` exists, unless the same plan
    /// deletes that object first.
    pub fn occupied(&mut self, field: impl Into<FieldPath>, error: impl Into<Error>) {
        self.draft.occupied.extend(located(field.into(), error.into()));
    }

    /// Fails the plan if anything else on the platform claims the same, such as "the address
    /// 192.0.2.1".
    pub fn claim(&mut self, field: impl Into<FieldPath>, what: impl Into<String>) {
        self.draft.claims.push(Claim { field: Some(field.into()), what: what.into() });
    }

    /// Puts `value` in a field, to normalise an input or to foresee an output.
    ///
    /// An output that differs from the existing one makes an update. So does a `computed` field,
    /// which still belongs to the platform afterwards if the user did not set it.
    pub fn set<T: Attribute>(&mut self, field: Field<R, T>, value: T) {
        let path = field.into();
        match value.to_data() {
            Ok(Data::Known(json)) if self.get(&path).is_secret() => {
                self.put(&path, Data::Secret(json))
            }
            Ok(data) => self.put(&path, data),
            Err(error) => self.error(path, error),
        }
    }

    /// Says that a field is known only after apply. For an existing object that makes an update.
    pub fn set_unknown<T>(&mut self, field: Field<R, T>) {
        let path = field.into();
        self.put(&path, Data::Unknown { secret: self.get(&path).is_secret() });
    }

    /// Makes one field hold what another does, even if that is unknown, secret or nothing.
    pub fn copy<T>(&mut self, from: Field<R, T>, to: Field<R, T>) {
        let data = self.get(&from.into());
        self.put(&to.into(), if data.is_absent() { Data::Null } else { data });
    }

    /// Says what a change of `field` does, where that differs from the field's attributes.
    pub fn effect(&mut self, field: impl Into<FieldPath>, effect: Effect) {
        self.draft.effects.push((field.into(), effect));
    }

    /// Adds a few words to the plan's line for `field`, if it changes.
    pub fn note(&mut self, field: impl Into<FieldPath>, note: impl Into<String>) {
        self.draft.notes.push((field.into(), note.into(), false));
    }

    /// A [`note`](Self::note) that the change [may destroy](crate::Change::may_destroy) data, where
    /// only the platform can tell. A later note on the same field settles it.
    pub fn doubt(&mut self, field: impl Into<FieldPath>, note: impl Into<String>) {
        self.draft.notes.push((field.into(), note.into(), true));
    }

    fn get(&self, path: &FieldPath) -> Data {
        self.draft.config.at(self.draft.spec, &path.0).cloned().unwrap_or_default()
    }

    fn put(&mut self, path: &FieldPath, data: Data) {
        let Draft { spec, config, prior, foreseen, .. } = &mut *self.draft;
        let Some(slot) = config.at_mut(spec, &path.0) else {
            return self.error(path, "the backend set a field of a block that is not declared");
        };
        // Of a creation-only field, state has to remember that the value is how it was made.
        let is_platforms = |f: &FieldSpec| f.has(flags::COMPUTED) && !f.has(flags::CREATE_ONLY);
        if slot.is_absent() && field_at(spec, path).is_some_and(is_platforms) {
            foreseen.push(path.to_string());
        }
        *slot = data;
        if let Some(prior) =
            prior.as_mut().filter(|prior| slot.is_secret() || prior.trust.is_some())
        {
            prior.recognise(spec, config);
        }
    }
}

fn field_at(mut spec: &'static BlockSpec, path: &FieldPath) -> Option<&'static FieldSpec> {
    let mut found = None;
    for step in &path.0 {
        if let Step::Field(name) = step {
            let (_, field) = spec.field(name)?;
            (spec, found) = (field.nested().unwrap_or(spec), Some(field));
        }
    }
    found
}

fn located(field: FieldPath, error: Error) -> Vec<Diagnostic> {
    error.map(|problem| problem.with_field(&field)).into_diagnostics()
}

impl<R> fmt::Debug for Review<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Review").field("address", self.address()).finish_non_exhaustive()
    }
}
