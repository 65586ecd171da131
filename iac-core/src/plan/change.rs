//! What a plan says about one object.

use std::fmt;
use std::sync::Arc;

use super::{Existing, Identity, Takeover};
use crate::backend::{Resource, Schema};
use crate::data::{BlockSpec, Data, FieldSet, flags};
use crate::stack::Options;
use crate::state::ObjectId;
use crate::text::listed;
use crate::{Address, Effect, Field, FieldChange, FieldPath, Timeouts};

/// What happens to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Action {
    /// It stays as it is.
    Keep,
    /// It is created.
    Create,
    /// It is changed in place.
    Update,
    /// It is destroyed, and then created again.
    Replace,
    /// Its replacement is created, and then it is destroyed.
    ReplaceCreatingFirst,
    /// It is destroyed.
    Delete,
    /// It is dropped from state, and left as it is.
    Forget,
    /// It is a data source that has to wait for the apply.
    Read,
}

impl Action {
    /// Whether an object is created.
    pub fn creates(self) -> bool {
        self == Self::Create || self.replaces()
    }

    /// Whether an object is destroyed.
    pub fn deletes(self) -> bool {
        self == Self::Delete || self.replaces()
    }

    /// Whether an object is replaced, in either order.
    pub fn replaces(self) -> bool {
        matches!(self, Self::Replace | Self::ReplaceCreatingFirst)
    }
}

/// Why an object is replaced, destroyed, or updated without a visible difference.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// This field cannot change in place.
    Field(FieldPath),
    /// What `replace_triggered_by` watches has changed.
    Triggered,
    /// The resource that holds it is made anew.
    Parent(Address),
    /// It is now declared on another platform.
    OtherPlatform,
    /// State marks it as tainted.
    Tainted,
    /// The stack no longer declares it.
    Undeclared,
    /// An earlier `create_before_destroy` replaced it, and did not get to destroy it.
    Deposed,
    /// An earlier run did not finish its work on it.
    Unfinished,
    /// [`PlanOptions::replace`](crate::PlanOptions::replace) names it.
    Requested,
}

impl Reason {
    /// The words for `reasons`, with all the fields in one clause.
    pub(crate) fn clauses(reasons: &[Self]) -> Vec<String> {
        let (mut fields, mut clauses) = (Vec::new(), Vec::new());
        for reason in reasons {
            match reason {
                Self::Field(path) => fields.push(path.to_string()),
                other => clauses.push(other.to_string()),
            }
        }
        if !fields.is_empty() {
            clauses.push(format!("{} {FIXED}", listed(fields)));
        }
        clauses
    }
}

const FIXED: &str = "cannot change in place";

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Field(path) => write!(f, "{path} {FIXED}"),
            Self::Triggered => f.write_str("what replace_triggered_by watches changes"),
            Self::Parent(parent) => write!(f, "{parent}, which holds it, is made anew"),
            Self::OtherPlatform => f.write_str("its provider is now another"),
            Self::Tainted => f.write_str("it is tainted"),
            Self::Undeclared => f.write_str("it is no longer declared"),
            Self::Deposed => f.write_str("it is left over from an earlier replacement"),
            Self::Requested => f.write_str("-replace names it"),
            Self::Unfinished => f.write_str("an earlier run did not finish it"),
        }
    }
}

/// The declared side of a change.
#[derive(Clone)]
pub(crate) struct Desired {
    pub node: usize,
    /// The declaration as it was evaluated, before the backend's review.
    pub config: Data,
    pub after: Arc<Data>,
    pub identity: Option<Identity>,
    pub managed: FieldSet,
    pub create_before_destroy: bool,
    /// `None` for a data source.
    pub options: Option<Arc<Options>>,
}

/// What a plan says about one object.
#[derive(Clone)]
pub struct Change {
    pub(crate) id: ObjectId,
    pub(crate) spec: &'static BlockSpec,
    pub(crate) action: Action,
    pub(crate) reasons: Vec<Reason>,
    pub(crate) fields: Vec<FieldChange>,
    pub(crate) existing: Option<Arc<Existing>>,
    pub(crate) desired: Option<Desired>,
    /// The new value of `prevent_destroy`, if it changes on an object that stays.
    pub(crate) protection: Option<bool>,
}

impl Change {
    /// The object's address.
    pub fn address(&self) -> &Address {
        &self.id.address
    }

    /// The address that it is moved from.
    pub fn previous_address(&self) -> Option<&Address> {
        let stored_at = &self.existing.as_ref()?.stored_as.address;
        (stored_at != self.address()).then_some(stored_at)
    }

    /// The id by which the object is imported, before its [`action`](Self::action).
    pub fn import_id(&self) -> Option<&str> {
        match self.takeover()? {
            Takeover::Import(id) => Some(id),
            Takeover::Adoption => None,
        }
    }

    /// Whether the object is taken from Terraform's entry, before its [`action`](Self::action).
    pub fn is_adopted(&self) -> bool {
        self.takeover() == Some(&Takeover::Adoption)
    }

    /// What happens to it.
    pub fn action(&self) -> Action {
        self.action
    }

    /// Why it is replaced or destroyed.
    pub fn reasons(&self) -> &[Reason] {
        &self.reasons
    }

    /// The fields that differ between the existing object and the declared one.
    pub fn fields(&self) -> &[FieldChange] {
        &self.fields
    }

    /// Whether an update restarts the guest.
    pub fn restarts(&self) -> bool {
        self.action == Action::Update && self.has_effect(Effect::Restart)
    }

    /// Whether the object, or data in it, is lost.
    pub fn is_destructive(&self) -> bool {
        self.action.deletes() || self.has_effect(Effect::Destructive)
    }

    /// Whether it [is destructive](Self::is_destructive), or its backend cannot rule that out.
    pub fn may_destroy(&self) -> bool {
        self.is_destructive() || self.fields.iter().any(|field| field.is_doubtful)
    }

    /// Whether it is declared under [`prevent_destroy`](crate::Scope::prevent_destroy).
    pub fn prevents_destroy(&self) -> bool {
        self.options().is_some_and(|options| options.prevent_destroy)
    }

    /// Whether [`create_before_destroy`](crate::Scope::create_before_destroy) holds for it, by its
    /// own declaration or a dependant's.
    pub fn creates_before_destroy(&self) -> bool {
        self.desired.as_ref().is_some_and(|desired| desired.create_before_destroy)
    }

    /// Whether [`ignore_changes`](crate::Scope::ignore_changes) covers `field`.
    pub fn ignores<R: Resource, T>(&self, field: Field<R, T>) -> bool {
        let options = self.options().filter(|_| self.address().type_name() == R::TYPE_NAME);
        let ignored = options.map(|options| options.ignored_in(R::TYPE_NAME)).unwrap_or_default();
        let path = FieldPath::from(field);
        ignored.into_iter().any(|rule| path.is_within(rule))
    }

    /// The tightest [`rolling`](crate::Scope::rolling) limit that it is declared under.
    pub fn rolling_limit(&self) -> Option<usize> {
        self.options()?.rollouts.iter().map(|rollout| rollout.at_once).min()
    }

    /// The [`timeouts`](crate::Scope::timeouts) that it is declared under.
    pub fn timeouts(&self) -> Timeouts {
        self.options().map(|options| options.timeouts).unwrap_or_default()
    }

    /// The object as it is now, if it exists and is an `R`.
    pub fn before<R: Resource>(&self) -> Option<<R as Schema>::Planned> {
        self.view::<R>(self.before_data()?)
    }

    /// The object as it will be, if it will exist and is an `R`.
    pub fn after<R: Resource>(&self) -> Option<<R as Schema>::Planned> {
        self.view::<R>(&self.desired.as_ref()?.after)
    }

    pub(crate) fn before_data(&self) -> Option<&Data> {
        self.existing.as_ref()?.now.as_ref()
    }

    /// The identity that another object may have once this change is made.
    pub(crate) fn freed_identity(&self) -> Option<Identity> {
        let frees = self.action.deletes() || self.is_renamed();
        self.existing.as_ref().filter(|_| frees)?.identity()
    }

    /// The identity that has to be free before this change is made.
    pub(crate) fn taken_identity(&self) -> Option<&Identity> {
        let takes = self.action.creates() || self.is_renamed();
        self.desired.as_ref().filter(|_| takes)?.identity.as_ref()
    }

    fn is_renamed(&self) -> bool {
        let (Action::Update, Some(existing), Some(Desired { identity: Some(new), .. })) =
            (self.action, &self.existing, &self.desired)
        else {
            return false;
        };
        existing.identity().as_ref() != Some(new)
    }

    pub(crate) fn is_visible(&self) -> bool {
        let moves = self.previous_address().is_some() && self.before_data().is_some();
        self.action != Action::Keep
            || self.protection.is_some()
            || moves
            || self.takeover().is_some()
    }

    pub(crate) fn takeover(&self) -> Option<&Takeover> {
        self.before_data().and(self.existing.as_ref()?.takeover.as_ref())
    }

    fn options(&self) -> Option<&Options> {
        self.desired.as_ref()?.options.as_deref()
    }

    fn has_effect(&self, effect: Effect) -> bool {
        self.fields.iter().any(|field| field.effect == effect)
    }

    fn view<R: Resource>(&self, data: &Data) -> Option<R::Planned> {
        let address = self.address();
        (address.type_name() == R::TYPE_NAME && !address.is_data()).then(|| {
            // Only a `Secret` field can keep its value out of `Debug`.
            let mut shown = data.clone();
            shown.zip_leaves(self.spec, data, &mut |field, leaf, _| {
                if leaf.is_secret() && !field.has(flags::SECRET) {
                    *leaf = Data::UNKNOWN;
                }
            });
            R::view(&shown)
        })
    }
}

impl fmt::Debug for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let paths: Vec<_> = self.fields.iter().map(FieldChange::path).collect();
        write!(f, "{:?} {} {paths:?}", self.action, self.id)
    }
}

/// A change that was made outside this stack.
#[derive(Clone, Debug)]
pub struct Drift {
    pub(crate) address: Address,
    pub(crate) fields: Option<Vec<FieldChange>>,
}

impl Drift {
    /// The object's address.
    pub fn address(&self) -> &Address {
        &self.address
    }

    /// Whether the object is gone.
    pub fn is_deleted(&self) -> bool {
        self.fields.is_none()
    }

    /// The managed fields that were changed.
    pub fn fields(&self) -> &[FieldChange] {
        self.fields.as_deref().unwrap_or_default()
    }
}
