//! A declaration while its backend reviews it.

use super::Reading;
use super::erased::{Link, ResourceKind};
use crate::data::{BlockSpec, Data, FieldSet};
use crate::diff::{self, Baseline, Diff, Trust};
use crate::secret::without_secrets;
use crate::state::Vault;
use crate::{Diagnostic, Effect, Error, FieldPath, Result};

/// The object that a declaration is compared with.
#[derive(Clone)]
pub(crate) struct Prior {
    pub object: Data,
    pub managed: FieldSet,
    pub ignored: Vec<FieldPath>,
    pub vault: Vault,
    /// Set while the object is being taken over.
    pub trust: Option<Trust>,
}

impl Prior {
    /// Puts the secrets that `declared` still holds in place of their digests.
    pub(crate) fn recognise(&mut self, spec: &BlockSpec, declared: &Data) {
        if let Some(trust) = &self.trust {
            self.object = trust.completed(spec, declared);
        }
        self.object.hide_like(spec, declared);
        self.vault.recognise(spec, &mut self.object, declared);
    }

    pub(crate) fn baseline(&self) -> Baseline<'_> {
        Baseline { object: &self.object, managed: &self.managed, ignored: &self.ignored }
    }
}

/// Something that only one resource on a platform may have.
#[derive(Clone, Debug)]
pub(crate) struct Claim {
    pub field: Option<FieldPath>,
    pub what: String,
}

pub(crate) struct Draft {
    pub spec: &'static BlockSpec,
    pub reading: Reading,
    pub config: Data,
    pub prior: Option<Prior>,
    /// Computed fields that the user left unset, and only the backend has filled in.
    pub foreseen: Vec<String>,
    pub effects: Vec<(FieldPath, Effect)>,
    /// Each with whether it is a doubt.
    pub notes: Vec<(FieldPath, String, bool)>,
    pub claims: Vec<Claim>,
    pub diagnostics: Vec<Diagnostic>,
    /// Errors that fall away if the same plan deletes the object with this identity.
    pub occupied: Vec<Diagnostic>,
}

impl Draft {
    pub(crate) fn new(
        spec: &'static BlockSpec,
        reading: Reading,
        mut config: Data,
        mut prior: Option<Prior>,
    ) -> Self {
        if let Some(prior) = &mut prior {
            prior.recognise(spec, &config);
            diff::drop_ignored(spec, &mut config, prior.baseline());
        }
        Self {
            spec,
            reading,
            config,
            prior,
            foreseen: Vec::new(),
            effects: Vec::new(),
            notes: Vec::new(),
            claims: Vec::new(),
            diagnostics: Vec::new(),
            occupied: Vec::new(),
        }
    }

    /// Has the backend review the draft, with the platform's facts if there is a link to it.
    pub(crate) async fn reviewed(mut self, kind: &dyn ResourceKind, link: Option<&Link>) -> Self {
        let aligned = self.align(kind, link).await;
        let mut secrets = self.config.secrets();
        secrets.extend(self.prior.iter().flat_map(|prior| prior.object.secrets()));
        let outcome = match (aligned.and_then(|()| kind.review(&mut self)), link) {
            (Ok(()), Some(link)) if !kind.info().state_only => kind.check(&mut self, link).await,
            (outcome, _) => outcome,
        };
        self.diagnostics.extend(outcome.err().into_iter().flat_map(Error::into_diagnostics));
        for list in [&mut self.diagnostics, &mut self.occupied] {
            *list = list.drain(..).map(|problem| problem.without_secrets(&secrets)).collect();
        }
        self.notes.iter_mut().for_each(|(_, note, _)| *note = without_secrets(note, &secrets));
        self
    }

    /// Lets the backend restate an object that is being taken over.
    async fn align(&mut self, kind: &dyn ResourceKind, link: Option<&Link>) -> Result<()> {
        if let Some((prior, link)) = self.prior.as_mut().zip(link)
            && let Some(trust) = &mut prior.trust
            && let Some(mut aligned) = kind.align(link, &trust.found, &self.config).await?
        {
            aligned.hide_like(self.spec, &trust.found);
            trust.found = aligned;
            prior.recognise(self.spec, &self.config);
        }
        Ok(())
    }

    pub(crate) fn diff(&self) -> Diff {
        let mut diff =
            diff::compare(self.spec, &self.config, self.prior.as_ref().map(Prior::baseline));
        if !self.foreseen.is_empty() {
            let mut managed = diff.managed.paths().to_vec();
            managed.retain(|path| !self.foreseen.contains(path));
            diff.managed = managed.into();
        }
        for change in &mut diff.changes {
            if let Some((_, effect)) = self.effects.iter().rfind(|(path, _)| change.path.is(path)) {
                change.effect = *effect;
            }
            if let Some((_, note, doubt)) = self.notes.iter().rfind(|it| change.path.is(&it.0)) {
                (change.note, change.is_doubtful) = (Some(note.clone()), *doubt);
            }
        }
        diff
    }
}
