//! The untyped expression behind a `Value`, so that users' crates compile little generic code.

use std::any::Any;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex};

use super::handle::{Dependencies, Epoch, Handle};
use crate::data::{BlockSpec, Data, FieldPath};
use crate::sync::lock;
use crate::{Diagnostic, Error, Result};

/// Evaluating and dropping recurse, so the nesting has to stay well inside a thread's stack.
const DEEPEST_NESTING: usize = 500;

pub(crate) type Payload = Arc<dyn Any + Send + Sync>;
type Combine = Box<dyn Fn(&[Payload]) -> Result<Payload> + Send + Sync>;

#[derive(Clone)]
pub(crate) struct Outcome {
    /// `None` until the value is known.
    pub known: Option<Payload>,
    pub secret: bool,
}

/// What is known about the declared resources.
pub(crate) trait Results {
    fn epoch(&self) -> Epoch;
    fn of(&self, handle: &Handle) -> Option<&Data>;
}

enum Source {
    Fixed(Result<Outcome>),
    Attribute {
        handle: Handle,
        spec: &'static BlockSpec,
        path: FieldPath,
        decode: fn(&Data) -> Result<Payload>,
    },
    Derived {
        inputs: Vec<RawValue>,
        combine: Combine,
        /// Overrides the secrecy of the inputs.
        secret: Option<bool>,
        /// Many resources may use one expression over many others.
        cached: Mutex<Option<(Epoch, Result<Outcome>)>>,
    },
}

struct Expression {
    source: Source,
    dependencies: Dependencies,
    depth: usize,
}

#[derive(Clone)]
pub(crate) struct RawValue(Arc<Expression>);

impl RawValue {
    pub(crate) fn fixed(outcome: Result<Outcome>) -> Self {
        let source = Source::Fixed(outcome);
        Self(Arc::new(Expression { source, dependencies: Dependencies::default(), depth: 0 }))
    }

    pub(crate) fn attribute(
        handle: Handle,
        spec: &'static BlockSpec,
        path: FieldPath,
        decode: fn(&Data) -> Result<Payload>,
    ) -> Self {
        let dependencies = Dependencies::one(handle.clone());
        let source = Source::Attribute { handle, spec, path, decode };
        Self(Arc::new(Expression { source, dependencies, depth: 0 }))
    }

    pub(crate) fn derived(inputs: Vec<Self>, secret: Option<bool>, combine: Combine) -> Self {
        let fixed = inputs.iter().map(|input| input.as_fixed().cloned());
        if let Some(outcomes) = fixed.collect::<Option<Vec<_>>>() {
            return Self::fixed(apply(outcomes, secret, &combine));
        }
        let depth = inputs.iter().map(|input| input.0.depth + 1).max().unwrap_or(0);
        if depth > DEEPEST_NESTING {
            let summary = format!("a value is built from more than {DEEPEST_NESTING} nested steps");
            let remedy = "Combine many values at once with `Value::all`.";
            return Self::fixed(Err(Error::new(summary).with_detail(remedy)));
        }
        let dependencies = Dependencies::merged(inputs.iter().map(Self::dependencies));
        let source = Source::Derived { inputs, combine, secret, cached: Mutex::new(None) };
        Self(Arc::new(Expression { source, dependencies, depth }))
    }

    /// The same value, ordered after `dependencies` instead of its own.
    pub(crate) fn depending_on(self, dependencies: Dependencies) -> Self {
        let depth = self.0.depth + 1;
        let source = Source::Derived {
            inputs: vec![self],
            combine: Box::new(first),
            secret: None,
            cached: Mutex::new(None),
        };
        Self(Arc::new(Expression { source, dependencies, depth }))
    }

    pub(crate) fn with_secrecy(self, secret: bool) -> Self {
        Self::derived(vec![self], Some(secret), Box::new(first))
    }

    pub(crate) fn dependencies(&self) -> &Dependencies {
        &self.0.dependencies
    }

    /// The outcome of a value that refers to no resource.
    pub(crate) fn as_fixed(&self) -> Option<&Result<Outcome>> {
        match &self.0.source {
            Source::Fixed(outcome) => Some(outcome),
            _ => None,
        }
    }

    pub(crate) fn evaluate(&self, results: &dyn Results) -> Result<Outcome> {
        match &self.0.source {
            Source::Fixed(outcome) => outcome.clone(),
            Source::Attribute { handle, spec, path, decode } => {
                read_attribute(results.of(handle), spec, path, *decode).map_err(|error| {
                    let subject = format!("{}.{path}", handle.address());
                    error.map(|diagnostic| diagnostic.prefixed(&subject))
                })
            }
            Source::Derived { inputs, combine, secret, cached } => {
                if let Some((epoch, outcome)) = &*lock(cached)
                    && *epoch == results.epoch()
                {
                    return outcome.clone();
                }
                let mut outcomes = Vec::with_capacity(inputs.len());
                for input in inputs {
                    outcomes.push(input.evaluate(results));
                }
                let outcome = apply(outcomes, *secret, combine);
                *lock(cached) = Some((results.epoch(), outcome.clone()));
                outcome
            }
        }
    }
}

fn read_attribute(
    object: Option<&Data>,
    spec: &BlockSpec,
    path: &FieldPath,
    decode: fn(&Data) -> Result<Payload>,
) -> Result<Outcome> {
    let Some(object) = object else { return Ok(Outcome { known: None, secret: false }) };
    let data = object.at(spec, &path.0).ok_or_else(|| Error::new("there is no such member"))?;
    let known = match data {
        Data::Unset | Data::Unknown { .. } => None,
        Data::Digest(_) => return Err("state keeps only a digest of this secret".into()),
        data => Some(decode(data)?),
    };
    Ok(Outcome { known, secret: data.is_secret() })
}

fn apply(
    inputs: Vec<Result<Outcome>>,
    secrecy: Option<bool>,
    combine: &Combine,
) -> Result<Outcome> {
    let mut problems: Vec<Diagnostic> = Vec::new();
    let mut payloads = Some(Vec::with_capacity(inputs.len()));
    let mut from_secret = false;
    for input in inputs {
        match input {
            Err(error) => {
                for problem in error.into_diagnostics() {
                    // A value used twice must not double its errors at every step.
                    if !problems.contains(&problem) {
                        problems.push(problem);
                    }
                }
            }
            Ok(Outcome { known, secret }) => {
                from_secret |= secret;
                match (known, &mut payloads) {
                    (Some(payload), Some(payloads)) => payloads.push(payload),
                    _ => payloads = None,
                }
            }
        }
    }
    Error::check(problems)?;
    // This also runs in the middle of an apply, where a panic would abandon the other operations.
    let known = payloads.map(|payloads| {
        std::panic::catch_unwind(AssertUnwindSafe(|| combine(&payloads)))
            .unwrap_or_else(|_| Err("the closure that computes this value panicked".into()))
    });
    let known = known.transpose();
    let known = known.map_err(|error| if from_secret { withheld(&error) } else { error })?;
    Ok(Outcome { known, secret: secrecy.unwrap_or(from_secret) })
}

/// A conversion's message usually quotes its input.
fn withheld(error: &Error) -> Error {
    let problem = Diagnostic::error("a secret value could not be converted")
        .with_detail("The reason is withheld, because it may quote the secret.");
    match error.diagnostics().iter().find_map(Diagnostic::location) {
        Some(location) => problem.with_location(location.clone()).into(),
        None => problem.into(),
    }
}

fn first(inputs: &[Payload]) -> Result<Payload> {
    inputs.first().cloned().ok_or_else(mismatch)
}

/// The payload at `index`, which `Value`'s type parameter guarantees to be a `T`.
pub(crate) fn input<T: 'static>(inputs: &[Payload], index: usize) -> Result<&T> {
    inputs.get(index).and_then(|payload| payload.downcast_ref()).ok_or_else(mismatch)
}

fn mismatch() -> Error {
    Error::new("a value does not hold its declared type, which is a fault in iac-core")
}
