//! Terraform's conversions, comparisons and arithmetic. No message quotes a value.

use std::borrow::Cow;
use std::sync::Arc;

use super::ast::Operator;
use crate::inputs::node::{Entries, Kind, Node};
use crate::inputs::number::Number;

pub(crate) fn expected(what: &str, found: &Node) -> String {
    format!("expected {what}, found {}", found.sort())
}

pub(crate) fn text(value: &Node) -> Result<Cow<'_, str>, String> {
    value.to_text().ok_or_else(|| expected("a string", value))
}

pub(crate) fn number(value: &Node) -> Result<Arc<Number>, String> {
    let number = match &value.kind {
        Kind::Number(number) => Some(number.clone()),
        Kind::Text(text) => Number::parse(text).map(Arc::new),
        _ => None,
    };
    number.ok_or_else(|| expected("a number", value))
}

pub(crate) fn boolean(value: &Node) -> Result<bool, String> {
    match &value.kind {
        Kind::Bool(flag) => Ok(*flag),
        Kind::Text(text) if matches!(&**text, "true" | "1") => Ok(true),
        Kind::Text(text) if matches!(&**text, "false" | "0") => Ok(false),
        _ => Err(expected("true or false", value)),
    }
}

/// A map's entries in the order in which Terraform visits them.
pub(crate) fn sorted(entries: &Entries) -> Vec<(&Arc<str>, &Node)> {
    let mut sorted: Vec<_> = entries.iter().collect();
    sorted.sort_by_key(|(key, _)| *key);
    sorted
}

pub(crate) fn equal(left: &Node, right: &Node) -> bool {
    match (&left.kind, &right.kind) {
        (Kind::Null, Kind::Null) => true,
        (Kind::Bool(left), Kind::Bool(right)) => left == right,
        (Kind::Number(left), Kind::Number(right)) => left == right,
        (Kind::Text(left), Kind::Text(right)) => left == right,
        (Kind::List(left), Kind::List(right)) => {
            left.role == right.role
                && left.items.len() == right.items.len()
                && left.items.iter().zip(&right.items).all(|(left, right)| equal(left, right))
        }
        (Kind::Map(left), Kind::Map(right)) => {
            let matches =
                |(key, left)| right.items.get(key).is_some_and(|right| equal(left, right));
            left.items.len() == right.items.len() && left.items.iter().all(matches)
        }
        _ => false,
    }
}

pub(super) fn apply(operator: Operator, left: &Node, right: &Node) -> Result<Kind, String> {
    let order = || Ok::<_, String>(number(left)?.cmp(&number(right)?));
    let compute = |operation: fn(&Number, &Number) -> Option<Number>| {
        let (left, right) = (number(left)?, number(right)?);
        let failure =
            if right.is_zero() { "division by zero" } else { "the result is out of range" };
        Ok(Kind::Number(operation(&left, &right).ok_or(failure)?.into()))
    };
    Ok(Kind::Bool(match operator {
        Operator::Or => boolean(left)? | boolean(right)?,
        Operator::And => boolean(left)? & boolean(right)?,
        Operator::Equal => equal(left, right),
        Operator::NotEqual => !equal(left, right),
        Operator::Less => order()?.is_lt(),
        Operator::LessOrEqual => order()?.is_le(),
        Operator::Greater => order()?.is_gt(),
        Operator::GreaterOrEqual => order()?.is_ge(),
        Operator::Add => return compute(Number::plus),
        Operator::Subtract => return compute(|left, right| left.plus(&right.negated())),
        Operator::Multiply => return compute(Number::times),
        Operator::Divide => return compute(Number::over),
        Operator::Modulo => return compute(Number::modulo),
    }))
}

/// Converts `values` to one type, as the results of a conditional and the items of a list are.
pub(crate) fn unify(values: &mut [Node]) -> Result<(), String> {
    let mut present: Vec<&mut Node> = values.iter_mut().filter(|value| !value.is_null()).collect();
    let Some(first) = present.first().map(|first| Node::clone(first)) else { return Ok(()) };
    let is_scalar = |value: &Node| value.items().is_none() && value.entries().is_none();
    if present.iter().any(|value| matches!(value.kind, Kind::Text(_)))
        && present.iter().all(|value| is_scalar(value))
    {
        for value in present.into_iter().filter(|value| !matches!(value.kind, Kind::Text(_))) {
            value.kind = Kind::Text(text(value)?.into());
        }
        return Ok(());
    }
    if let Some(other) = present.iter().find(|value| value.sort() != first.sort()) {
        return Err(format!("{} and {} have no type in common", first.sort(), other.sort()));
    }
    if is_scalar(&first) { Ok(()) } else { unify_members(&mut present, &first) }
}

/// Collections of one shape are unified member by member, and others all together.
fn unify_members(collections: &mut [&mut Node], first: &Node) -> Result<(), String> {
    let members = |collection: &Node| match &collection.kind {
        Kind::Map(map) => sorted(&map.items).into_iter().map(|(_, value)| value.clone()).collect(),
        _ => collection.items().unwrap_or_default().to_vec(),
    };
    let alike = collections.iter().all(|other| match (first.entries(), other.entries()) {
        (Some(first), Some(other)) => {
            first.len() == other.len() && first.keys().all(|key| other.contains_key(key))
        }
        _ => first.items().map(<[_]>::len) == other.items().map(<[_]>::len),
    });
    let rows: Vec<Vec<Node>> = collections.iter().map(|collection| members(collection)).collect();
    let mut all = rows.concat();
    let columns = if alike { rows[0].len() } else { 1 };
    for column in 0..columns {
        let mut cells: Vec<Node> = all.iter().skip(column).step_by(columns).cloned().collect();
        unify(&mut cells)?;
        all.iter_mut().skip(column).step_by(columns).zip(cells).for_each(|(old, new)| *old = new);
    }

    let mut all = all.into_iter();
    for (collection, row) in collections.iter_mut().zip(rows) {
        let (unified, role, at) = (all.by_ref().take(row.len()), collection.role(), collection.at);
        let rebuilt = match collection.entries() {
            Some(old) => {
                let mut entries = old.clone();
                entries.extend(sorted(old).into_iter().map(|(key, _)| key.clone()).zip(unified));
                Node::map(entries, role, at)
            }
            None => Node::list(unified.collect(), role, at),
        };
        **collection = rebuilt.map_err(|flaw| flaw.message)?;
    }
    Ok(())
}
