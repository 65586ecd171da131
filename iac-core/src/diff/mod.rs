//! Compares what is declared with what exists. Nothing here does I/O.

mod change;
mod drift;
mod trust;

pub use change::{Effect, FieldChange};
pub(crate) use drift::drift;
pub(crate) use trust::Trust;

use crate::FieldPath;
use crate::data::{BlockSpec, Data, FieldSet, FieldSpec, Shape, Step, WITHHELD, flags};

/// An object that exists, and the engine's rules for it.
#[derive(Clone, Copy)]
pub(crate) struct Baseline<'a> {
    pub object: &'a Data,
    /// The fields that the user had set at the last apply.
    pub managed: &'a FieldSet,
    pub ignored: &'a [FieldPath],
}

pub(crate) struct Diff {
    /// The declared values laid over the existing object.
    pub after: Data,
    pub managed: FieldSet,
    pub changes: Vec<FieldChange>,
    /// Creation-only fields whose new value has no effect.
    pub too_late: Vec<FieldPath>,
}

pub(crate) fn compare(
    spec: &'static BlockSpec,
    config: &Data,
    baseline: Option<Baseline<'_>>,
) -> Diff {
    let nothing = FieldSet::default();
    let mut comparison = Comparison {
        was_managed: baseline.map_or(&nothing, |baseline| baseline.managed),
        ignored: baseline.map_or(&[], |baseline| baseline.ignored),
        path: FieldPath::default(),
        managed: Vec::new(),
        changes: Vec::new(),
        too_late: Vec::new(),
    };
    let after = match baseline {
        Some(baseline) => comparison.block(spec, config, baseline.object, Effect::Live),
        None => comparison.new_block(spec, config),
    };
    let Comparison { managed, changes, too_late, was_managed, .. } = comparison;
    let managed = Some(FieldSet::from(managed)).filter(|managed| managed != was_managed);
    Diff { after, managed: managed.unwrap_or_else(|| was_managed.clone()), changes, too_late }
}

/// Puts the existing values in place of declared ones that `ignore_changes` covers, so that a
/// backend validates only what will be applied.
pub(crate) fn drop_ignored(spec: &'static BlockSpec, config: &mut Data, baseline: Baseline<'_>) {
    if !baseline.ignored.is_empty() {
        drop_ignored_at(spec, config, baseline.object, &FieldPath::default(), baseline.ignored);
    }
}

fn drop_ignored_at(
    spec: &BlockSpec,
    config: &mut Data,
    prior: &Data,
    at: &FieldPath,
    ignored: &[FieldPath],
) {
    let (Data::Block(fields), Data::Block(_)) = (config, prior) else { return };
    let is_ignored =
        |path: &FieldPath| ignored.iter().any(|pattern| path.after(pattern) == Some(&[]));
    for (index, (field, declared)) in spec.fields.iter().zip(fields).enumerate() {
        let (path, existing) = (at.join(Step::Field(field.name)), prior.field(index));
        match (&field.shape, declared) {
            (_, Data::Unset) => {}
            (_, declared) if is_ignored(&path) => {
                *declared = if existing.is_absent() { Data::Unset } else { existing.clone() };
            }
            (Shape::Block(spec), declared) => {
                drop_ignored_at(spec, declared, existing, &path, ignored)
            }
            (Shape::Members(spec), Data::Members(members)) => members.retain_mut(|member| {
                let Some(key) = member.key(spec) else { return true };
                let twin = existing.member(spec, &key);
                let path = path.join(Step::Key(key));
                match twin {
                    Some(twin) if is_ignored(&path) => *member = twin.clone(),
                    Some(twin) => drop_ignored_at(spec, member, twin, &path, ignored),
                    None => return !is_ignored(&path),
                }
                true
            }),
            _ => {}
        }
    }
}

struct Comparison<'a> {
    was_managed: &'a FieldSet,
    ignored: &'a [FieldPath],
    path: FieldPath,
    managed: Vec<String>,
    changes: Vec<FieldChange>,
    too_late: Vec<FieldPath>,
}

/// One field's place in a comparison.
#[derive(Clone, Copy)]
struct Pair<'a> {
    field: &'static FieldSpec,
    config: &'a Data,
    prior: &'a Data,
    effect: Effect,
}

impl Comparison<'_> {
    fn inside<T>(&mut self, step: Step, work: impl FnOnce(&mut Self) -> T) -> T {
        self.path.0.push(step);
        let result = work(self);
        self.path.0.pop();
        result
    }

    fn manage(&mut self) {
        self.managed.push(self.path.to_string());
    }

    fn was_managed(&self) -> bool {
        self.was_managed.contains(&self.path.to_string())
    }

    /// Whether `ignore_changes` covers this place. What was managed there stays so.
    fn keeps_ignored(&mut self) -> bool {
        if !self.ignored.iter().any(|pattern| self.path.after(pattern) == Some(&[])) {
            return false;
        }
        let here = self.path.to_string();
        let inside = self.was_managed.paths().iter().filter(|path| {
            path.strip_prefix(&here)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        });
        self.managed.extend(inside.cloned());
        true
    }

    fn change(&mut self, pair: Pair<'_>, after: Data) -> Data {
        self.changes.push(FieldChange {
            path: self.path.clone(),
            field: pair.field,
            before: pair.prior.clone(),
            after: after.clone(),
            effect: pair.effect,
            note: None,
            is_doubtful: false,
        });
        after
    }

    fn new_block(&mut self, spec: &'static BlockSpec, config: &Data) -> Data {
        let fields = spec.fields.iter().enumerate().map(|(index, field)| {
            self.inside(Step::Field(field.name), |this| match (&field.shape, config.field(index)) {
                (_, Data::Unset) if field.has(flags::OUTPUT | flags::COMPUTED) => {
                    Data::Unknown { secret: field.has(flags::SECRET) }
                }
                (_, data) if field.has(flags::OUTPUT) || data.is_absent() => data.clone(),
                (Shape::Members(spec), data) => Data::Members(
                    data.members()
                        .iter()
                        .filter_map(|member| {
                            let step = Step::Key(member.key(spec)?);
                            Some(this.inside(step, |this| this.new_nested(spec, member)))
                        })
                        .collect(),
                ),
                (Shape::Block(spec), data) => this.new_nested(spec, data),
                (Shape::Leaf, data) => {
                    this.manage();
                    data.clone()
                }
            })
        });
        Data::Block(fields.collect())
    }

    fn new_nested(&mut self, spec: &'static BlockSpec, config: &Data) -> Data {
        self.manage();
        self.new_block(spec, config)
    }

    fn block(
        &mut self,
        spec: &'static BlockSpec,
        config: &Data,
        prior: &Data,
        inherited: Effect,
    ) -> Data {
        let fields = spec.fields.iter().enumerate().map(|(index, field)| {
            let own = match field {
                _ if field.has(flags::REPLACE) => Effect::Replace,
                _ if field.has(flags::RESTART) => Effect::Restart,
                _ => Effect::Live,
            };
            let (config, prior) = (config.field(index), prior.field(index));
            let pair = Pair { field, config, prior, effect: inherited.max(own) };
            self.inside(Step::Field(field.name), |this| match field.shape {
                _ if this.keeps_ignored() => prior.clone(),
                _ if field.has(flags::OUTPUT) => this.output(Pair { effect: own, ..pair }),
                Shape::Leaf => this.leaf(pair),
                Shape::Block(spec) => this.nested(spec, pair),
                Shape::Members(spec) => this.members(spec, pair),
            })
        });
        Data::Block(fields.collect())
    }

    /// An output keeps its value through an update, unless the backend's review says otherwise.
    fn output(&mut self, pair: Pair<'_>) -> Data {
        match pair.config {
            Data::Unset => pair.prior.clone(),
            config if config.same(pair.prior, pair.field) => config.clone(),
            config @ Data::Secret(_) if *pair.prior == Data::Digest(WITHHELD.into()) => {
                config.clone()
            }
            config => self.change(pair, config.clone()),
        }
    }

    fn leaf(&mut self, pair: Pair<'_>) -> Data {
        let Pair { field, config, prior, effect } = pair;
        if config.is_absent() {
            let resets = !prior.is_blank()
                && effect < Effect::Replace
                && !field.has(flags::COMPUTED | flags::CREATE_ONLY)
                && self.was_managed();
            return if resets { self.change(pair, Data::Unset) } else { prior.clone() };
        }
        self.manage();
        if config.same(prior, field) {
            return config.clone();
        }
        if !field.has(flags::CREATE_ONLY) {
            return self.change(pair, config.clone());
        }
        let is_unknown = config.has_unknowns();
        if prior.is_absent() || !self.was_managed() {
            // Nothing says how the object was really made, so the declaration is taken on trust.
            return if is_unknown { prior.clone() } else { config.clone() };
        }
        if effect == Effect::Replace {
            return self.change(pair, config.clone());
        }
        if !is_unknown {
            self.too_late.push(self.path.clone());
        }
        prior.clone()
    }

    /// A block, or one member of a list.
    fn nested(&mut self, spec: &'static BlockSpec, pair: Pair<'_>) -> Data {
        match (pair.config.is_absent(), pair.prior.is_absent()) {
            (true, false) if pair.effect < Effect::Replace && self.was_managed() => {
                self.change(pair, Data::Null)
            }
            (true, _) => pair.prior.clone(),
            (false, true) => {
                let after = self.new_nested(spec, pair.config);
                self.change(pair, after)
            }
            (false, false) => {
                self.manage();
                self.block(spec, pair.config, pair.prior, pair.effect)
            }
        }
    }

    fn members(&mut self, spec: &'static BlockSpec, pair: Pair<'_>) -> Data {
        let keys_of = |list: &Data| -> Vec<_> {
            list.members().iter().filter_map(|member| member.key(spec)).collect()
        };
        let mut keys = keys_of(pair.config);
        for key in keys_of(pair.prior) {
            if !keys.contains(&key) {
                keys.push(key);
            }
        }
        let members = keys.into_iter().map(|key| {
            let config = pair.config.member(spec, &key).unwrap_or(&Data::Unset);
            let prior = pair.prior.member(spec, &key).unwrap_or(&Data::Null);
            self.inside(Step::Key(key), |this| {
                if this.keeps_ignored() {
                    prior.clone()
                } else {
                    this.nested(spec, Pair { config, prior, ..pair })
                }
            })
        });
        Data::Members(members.filter(|member| !member.is_absent()).collect())
    }
}
