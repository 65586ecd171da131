//! What a builder collects, and its evaluation to [`Data`].

use std::collections::HashSet;
use std::fmt;

use serde_json::Value as Json;

use super::{Attribute, Schema};
use crate::data::{BlockSpec, Data, FieldSpec, Shape, Step, flags};
use crate::value::{Dependencies, Outcome, Payload, RawValue, Results, input};
use crate::{Diagnostic, Error, FieldPath, Result, Value};

/// Marks a builder's required field that has been set.
#[derive(Clone, Copy, Debug)]
pub struct Set;

/// Marks a builder's required field that has not been set yet.
#[derive(Clone, Copy, Debug)]
pub struct Missing;

/// A builder whose required fields are all set, or a `Result` of one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a builder",
    note = "start with the type's `builder()`, and pass the builder itself"
)]
pub trait Builder {
    /// The struct that it describes.
    type Of: Schema;

    #[doc(hidden)]
    fn into_config(self) -> Config;
}

impl<B: Builder> Builder for Result<B, Error> {
    type Of = B::Of;

    fn into_config(self) -> Config {
        self.map_or_else(
            |error| Config { failure: Some(error), ..Config::new(B::Of::SPEC) },
            B::into_config,
        )
    }
}

/// A value, and the way to turn it into a leaf.
#[derive(Clone)]
pub(crate) struct Lazy {
    pub value: RawValue,
    encode: fn(&[Payload]) -> Result<Data>,
}

impl Lazy {
    pub(crate) fn required<T: Attribute>(value: &Value<T>) -> Self {
        Self { value: value.raw().clone(), encode: |payload| input::<T>(payload, 0)?.to_data() }
    }

    fn data(&self, outcome: Outcome) -> Result<Data> {
        let Some(payload) = outcome.known else {
            return Ok(Data::Unknown { secret: outcome.secret });
        };
        // JSON is its own encoding, and need not be copied.
        let data = match payload.clone().downcast::<Json>() {
            Ok(json) if !json.is_null() => Data::Known(json),
            _ => (self.encode)(&[payload])?,
        };
        Ok(match data {
            Data::Known(json) if outcome.secret => Data::Secret(json),
            data => data,
        })
    }
}

pub(crate) fn evaluate_leaf(lazy: &Lazy, results: &dyn Results) -> Result<Data> {
    lazy.data(lazy.value.evaluate(results)?)
}

#[derive(Clone)]
enum Expr {
    Fixed(Data),
    Lazy(Lazy),
    Block(Box<Config>),
    Members(Vec<Config>),
}

/// The untyped contents of a builder.
#[derive(Clone)]
pub struct Config {
    spec: &'static BlockSpec,
    fields: Vec<Expr>,
    failure: Option<Error>,
}

#[allow(missing_docs)]
impl Config {
    pub fn new(spec: &'static BlockSpec) -> Self {
        let unset = |field: &FieldSpec| match field.shape {
            Shape::Members(_) if !field.has(flags::OUTPUT) => Expr::Members(Vec::new()),
            _ => Expr::Fixed(Data::Unset),
        };
        Self { spec, fields: spec.fields.iter().map(unset).collect(), failure: None }
    }

    pub fn required<T: Attribute>(self, index: usize, value: Value<T>) -> Self {
        self.leaf(index, Lazy::required(&value))
    }

    pub fn optional<T: Attribute>(self, index: usize, value: Value<Option<T>>) -> Self {
        let encode = |payload: &[Payload]| super::encode::optional(input::<Option<T>>(payload, 0)?);
        self.leaf(index, Lazy { value: value.raw().clone(), encode })
    }

    pub fn block(self, index: usize, block: Self) -> Self {
        self.with(index, Expr::Block(Box::new(block)))
    }

    pub fn member(mut self, index: usize, member: Self) -> Self {
        if let Some(Expr::Members(members)) = self.fields.get_mut(index) {
            members.push(member);
        }
        self
    }

    fn leaf(self, index: usize, lazy: Lazy) -> Self {
        let fixed = lazy.value.as_fixed().and_then(|outcome| lazy.data(outcome.clone().ok()?).ok());
        self.with(index, fixed.map_or(Expr::Lazy(lazy), Expr::Fixed))
    }

    fn with(mut self, index: usize, expr: Expr) -> Self {
        if let Some(slot) = self.fields.get_mut(index) {
            *slot = expr;
        }
        self
    }

    /// What a field marked `json` has been set to, or else null.
    pub(crate) fn json(&self, index: usize) -> Value<Json> {
        match self.fields.get(index) {
            Some(Expr::Lazy(lazy)) => Value::from_raw(lazy.value.clone()),
            Some(Expr::Fixed(Data::Known(json))) => Value::new(Json::clone(json)),
            Some(Expr::Fixed(Data::Secret(json))) => Value::new(Json::clone(json)).secret(),
            _ => Value::new(Json::Null),
        }
    }

    /// What the fields chosen by `wanted` refer to.
    pub(crate) fn dependencies(&self, wanted: fn(&FieldSpec) -> bool) -> Dependencies {
        let chosen = self.spec.fields.iter().zip(&self.fields).filter(|(field, _)| wanted(field));
        let mut found = Vec::new();
        for (_, expr) in chosen {
            match expr {
                Expr::Fixed(_) => {}
                Expr::Lazy(lazy) => found.push(lazy.value.dependencies().clone()),
                Expr::Block(block) => found.push(block.dependencies(|_| true)),
                Expr::Members(members) => {
                    found.extend(members.iter().map(|member| member.dependencies(|_| true)));
                }
            }
        }
        Dependencies::merged(&found)
    }

    /// The declared values. A field that fails is added to `problems` and reads as unknown.
    pub(crate) fn evaluate(&self, results: &dyn Results, problems: &mut Vec<Diagnostic>) -> Data {
        Evaluation { results, problems }.block(self, &FieldPath::default())
    }
}

struct Evaluation<'a> {
    results: &'a dyn Results,
    problems: &'a mut Vec<Diagnostic>,
}

impl Evaluation<'_> {
    fn block(&mut self, config: &Config, path: &FieldPath) -> Data {
        if let Some(error) = &config.failure {
            self.problems.extend_from_slice(error.diagnostics());
            let unknown = |field: &FieldSpec| field.nested().map_or(Data::UNKNOWN, |_| Data::Unset);
            return Data::Block(config.spec.fields.iter().map(unknown).collect());
        }
        let fields = config.spec.fields.iter().zip(&config.fields).map(|(field, expr)| {
            let here = || path.join(Step::Field(field.name));
            let leaf = match expr {
                Expr::Block(block) => return self.block(block, &here()),
                Expr::Members(members) => return self.members(members, &here()),
                Expr::Fixed(data) => Ok(data.clone()),
                Expr::Lazy(lazy) => evaluate_leaf(lazy, self.results),
            };
            leaf.and_then(|data| admit(field, data)).unwrap_or_else(|error| {
                self.report(error, &here());
                Data::UNKNOWN
            })
        });
        Data::Block(fields.collect())
    }

    fn members(&mut self, configs: &[Config], path: &FieldPath) -> Data {
        let mut seen = HashSet::new();
        let mut members = Vec::new();
        for (position, config) in configs.iter().enumerate() {
            let mut config = config.clone();
            if let Some(key @ Expr::Fixed(Data::Unset | Data::Null)) =
                config.spec.key_index().and_then(|index| config.fields.get_mut(index))
            {
                *key = Expr::Fixed(Data::leaf(position.into(), false));
            }
            // The key is needed first, to name the member in its own errors.
            let mut early = Vec::new();
            let key = config.evaluate(self.results, &mut early).key(config.spec);
            let step = Step::Key(key.clone().unwrap_or(position.into()));
            let member = self.block(&config, &path.join(step));
            match key {
                Some(key) if seen.insert(key.clone()) => members.push(member),
                Some(key) => self.report(format!("{key} is declared twice").into(), path),
                None if early.is_empty() => {
                    self.report("a member's key must be known when planning".into(), path);
                }
                None => {}
            }
        }
        Data::Members(members)
    }

    fn report(&mut self, error: Error, path: &FieldPath) {
        self.problems.extend(error.map(|problem| problem.with_field(path)).into_diagnostics());
    }
}

/// Settles the secrecy of a value that is about to fill `field`.
fn admit(field: &FieldSpec, data: Data) -> Result<Data> {
    match data {
        Data::Null => Ok(Data::Unset),
        Data::Unknown { .. } if field.has(flags::SECRET) => Ok(Data::Unknown { secret: true }),
        data if data.is_secret() && !field.takes_secrets() => {
            Err(Error::new("this field cannot take a secret").with_detail(
                "It is shown in plans and stored in clear. If that is acceptable, pass the value's \
                 `.reveal()`.",
            ))
        }
        data => Ok(data),
    }
}

impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct(self.spec.name);
        for (field, expr) in self.spec.fields.iter().zip(&self.fields) {
            match expr {
                Expr::Fixed(Data::Unset) => continue,
                Expr::Fixed(data) => shown.field(field.name, data),
                Expr::Lazy(lazy) => shown.field(field.name, lazy.value.dependencies()),
                Expr::Block(block) => shown.field(field.name, block),
                Expr::Members(members) => shown.field(field.name, members),
            };
        }
        shown.finish()
    }
}
