//! What changed on the platform since the last apply.

use super::{Baseline, Effect, FieldChange};
use crate::FieldPath;
use crate::data::{BlockSpec, Data, FieldSpec, Shape, Step};

/// The managed fields in which `now` differs from the stored object.
pub(crate) fn drift(
    spec: &'static BlockSpec,
    stored: Baseline<'_>,
    now: &Data,
) -> Vec<FieldChange> {
    let mut search = Search { stored, found: Vec::new() };
    search.block(spec, &FieldPath::default(), stored.object, now);
    search.found
}

struct Search<'a> {
    stored: Baseline<'a>,
    found: Vec<FieldChange>,
}

impl Search<'_> {
    fn block(&mut self, spec: &'static BlockSpec, at: &FieldPath, then: &Data, now: &Data) {
        for (index, field) in spec.fields.iter().enumerate() {
            let (then, now) = (then.field(index), now.field(index));
            if then == now {
                continue;
            }
            let path = at.join(Step::Field(field.name));
            let Shape::Members(spec) = field.shape else {
                self.part(field, path, then, now);
                continue;
            };
            for (member, key) in then.members().iter().filter_map(|m| Some((m, m.key(spec)?))) {
                let twin = now.member(spec, &key).unwrap_or(&Data::Null);
                self.part(field, path.join(Step::Key(key)), member, twin);
            }
        }
    }

    fn part(&mut self, field: &'static FieldSpec, path: FieldPath, then: &Data, now: &Data) {
        let is_ignored = self.stored.ignored.iter().any(|pattern| path.is_within(pattern));
        if is_ignored || !self.stored.managed.contains(&path.to_string()) {
            return;
        }
        match field.nested() {
            Some(spec) if !then.is_absent() && !now.is_absent() => {
                self.block(spec, &path, then, now)
            }
            _ if then.same(now, field) => {}
            _ => self.found.push(FieldChange {
                path,
                field,
                before: then.clone(),
                after: now.clone(),
                effect: Effect::Live,
                note: None,
                is_doubtful: false,
            }),
        }
    }
}
