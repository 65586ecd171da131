//! The decision about one declared resource.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Action, Change, Desired, Existing, Identity, Reason, Takeover};
use crate::backend::erased::Link;
use crate::backend::{Claim, Draft, Prior, Reading};
use crate::data::Data;
use crate::diff::{Diff, Trust};
use crate::stack::{Declared, Node};
use crate::state::{ObjectId, Vault};
use crate::text::listed;
use crate::{Address, Diagnostic, Effect, FieldChange};

/// A declaration with its values filled in, on its way through the backend's review.
pub(crate) struct Case<'a> {
    pub node: &'a Node,
    pub declared: &'a Declared,
    /// `None` offline, and where the platform could not be reached.
    pub link: Option<&'a Link>,
    pub(super) config: Data,
    pub(super) existing: Option<Arc<Existing>>,
    /// Why an existing object has to be replaced.
    pub(super) reasons: Vec<Reason>,
    pub(super) create_before_destroy: bool,
    pub(super) problems: Vec<Diagnostic>,
}

pub(crate) struct Verdict {
    pub change: Change,
    pub claims: Vec<Claim>,
    pub problems: Vec<Diagnostic>,
    pub occupied: Vec<Diagnostic>,
}

impl Case<'_> {
    pub(crate) fn reading(node: &Node) -> Reading {
        Reading { address: node.address().clone(), wanted: node.handle.wanted() }
    }

    /// The existing object, with the rules that its declaration gives it.
    pub(crate) fn prior(existing: &Existing, declared: &Declared, vault: &Vault) -> Option<Prior> {
        let info = existing.kind.info();
        // An ignored field is set at creation, and this object's creation has yet to end.
        let is_half_made = existing.notes.unfinished && info.commit_group.is_none();
        let ignored =
            if is_half_made { Vec::new() } else { declared.options.ignored_in(info.name) };
        Some(Prior {
            object: existing.now.clone()?,
            managed: existing.notes.managed.clone(),
            ignored,
            vault: vault.clone(),
            trust: None,
        })
    }

    /// The declaration as an update, if there is an object to update.
    pub(crate) fn as_update(&self, vault: &Vault) -> Option<Draft> {
        let existing = self.existing.as_ref()?;
        let mut prior = Self::prior(existing, self.declared, vault)?;
        prior.trust = existing.takeover.as_ref().map(|takeover| Trust {
            found: prior.object.clone(),
            knows_secrets: *takeover == Takeover::Adoption,
        });
        Some(self.draft(Some(prior)))
    }

    /// Whether its object was made from this very declaration.
    pub(crate) fn is_among(&self, declarations: &HashMap<Address, Data>) -> bool {
        let made_from =
            self.existing.as_ref().and_then(|it| declarations.get(&it.stored_as.address));
        made_from == Some(&self.config)
    }

    pub(crate) fn as_creation(&self) -> Draft {
        self.draft(None)
    }

    /// Whether the reviewed update can be made in place.
    pub(crate) fn allows_update(&mut self, diff: &Diff) -> bool {
        let forcing = diff.changes.iter().filter(|change| change.effect == Effect::Replace);
        self.reasons.extend(forcing.map(|change| Reason::Field(change.path.clone())));
        self.reasons.is_empty()
    }

    pub(crate) fn update(mut self, draft: Draft, mut diff: Diff) -> Verdict {
        self.problems.extend(diff.too_late.iter().map(|path| {
            Diagnostic::warning(
                "this field is used only at creation, so its new value changes nothing",
            )
            .with_field(path)
            .with_detail("To rebuild from it, use `replace_triggered_by`.")
        }));
        if let Some((existing, prior)) = self.existing.as_mut().zip(draft.prior.as_ref())
            && existing.takeover.is_some()
        {
            Arc::make_mut(existing).now = Some(prior.object.clone());
            self.problems.extend(existing.notes.tainted.then(still_tainted));
        }
        if self.existing.as_ref().is_some_and(|existing| existing.notes.unfinished) {
            self.reasons.push(Reason::Unfinished);
        }
        let fields = std::mem::take(&mut diff.changes);
        let is_idle = fields.is_empty() && self.reasons.is_empty();
        self.verdict(if is_idle { Action::Keep } else { Action::Update }, fields, draft, diff)
    }

    /// `fields` is how the existing object, if there is one, differs.
    pub(crate) fn create(mut self, draft: Draft, fields: Vec<FieldChange>) -> Verdict {
        let diff = draft.diff();
        let old = self.existing.as_ref().filter(|existing| existing.now.is_some());
        if let Some(takeover) = old.and_then(|old| old.takeover.as_ref())
            && !self.reasons.contains(&Reason::Requested)
        {
            self.problems.push(mismatch(takeover, &self.reasons, &fields));
        }
        let action = match old {
            None => Action::Create,
            // A broken object serves nobody, and would stand in its replacement's way.
            Some(old) if old.notes.tainted && old.notes.unfinished => Action::Replace,
            Some(_) if self.create_before_destroy => Action::ReplaceCreatingFirst,
            Some(_) => Action::Replace,
        };
        if action == Action::ReplaceCreatingFirst
            && let Some(identity) = Identity::of(self.link, self.declared.kind, &diff.after)
            && old.and_then(|old| old.identity()).as_ref() == Some(&identity)
        {
            let source = if self.declared.options.create_before_destroy {
                "it"
            } else {
                "something that depends on it"
            };
            self.problems.push(
                Diagnostic::error(format!(
                    "the replacement cannot be created first, because both objects would have {}",
                    identity.fields
                ))
                .with_detail(format!(
                    "Change that as well, or take `create_before_destroy` off {source}."
                )),
            );
        }
        self.verdict(action, fields, draft, diff)
    }

    fn draft(&self, prior: Option<Prior>) -> Draft {
        Draft::new(
            self.declared.kind.info().spec,
            Self::reading(self.node),
            self.config.clone(),
            prior,
        )
    }

    fn verdict(
        mut self,
        action: Action,
        fields: Vec<FieldChange>,
        draft: Draft,
        diff: Diff,
    ) -> Verdict {
        let protected = self.declared.options.prevent_destroy;
        let stays = self.existing.as_ref().filter(|_| !action.creates());
        let mut claims = draft.claims;
        let identity = Identity::of(self.link, self.declared.kind, &diff.after);
        claims.extend(identity.as_ref().map(Identity::claim));
        self.problems.extend(draft.diagnostics);
        let change = Change {
            id: ObjectId::current(self.node.address().clone()),
            spec: draft.spec,
            action,
            reasons: if action == Action::Create { Vec::new() } else { self.reasons },
            fields,
            protection: stays
                .filter(|old| old.notes.prevent_destroy != protected)
                .map(|_| protected),
            existing: self.existing,
            desired: Some(Desired {
                node: self.node.handle.index(),
                config: self.config,
                after: Arc::new(diff.after),
                identity,
                managed: diff.managed,
                create_before_destroy: self.create_before_destroy,
                options: Some(self.declared.options.clone()),
            }),
        };
        Verdict { change, claims, problems: self.problems, occupied: draft.occupied }
    }
}

fn still_tainted() -> Diagnostic {
    Diagnostic::warning(
        "Terraform has marked this as tainted, so the plan after this one replaces it",
    )
    .with_detail("To keep it, run `untaint` once it is adopted.")
}

/// Whoever takes an object over means to keep it.
fn mismatch(takeover: &Takeover, reasons: &[Reason], fields: &[FieldChange]) -> Diagnostic {
    let verb = if *takeover == Takeover::Adoption { "adopting" } else { "importing" };
    let because = listed(Reason::clauses(reasons));
    let problem = Diagnostic::error(format!("{verb} it would replace it, because {because}"));
    let forcing = fields.iter().filter(|field| field.effect == Effect::Replace);
    let differences = forcing.map(|FieldChange { path, before, after, .. }| match after {
        Data::Unknown { .. } => format!("{path} is declared with a value that needs an apply."),
        _ if after.is_secret() || before.is_secret() => format!("{path} has another secret value."),
        _ => format!("{path} is {before:?}, and is declared as {after:?}."),
    });
    differences.fold(problem, Diagnostic::with_detail).with_detail(
        "Declare it as it is, or use `ignore_changes`. If the replacement is intended, name it \
         with -replace.",
    )
}
