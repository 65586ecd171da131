//! The values of expressions. What is not there is null, as on a real server.

use std::borrow::Cow;
use std::cmp::Ordering;

use serde_json::Value;

use super::expression::{Expr, Part, parse_text};
use super::functions;
use super::numbers::{number, same};
use crate::vra::wire::plain_text;

/// Replaces the expressions in a property. `scope` has a member for each root, such as `input`.
pub fn evaluate(property: &Value, scope: &Value) -> Result<Value, String> {
    match property {
        Value::Array(items) => items.iter().map(|item| evaluate(item, scope)).collect(),
        Value::Object(members) => members
            .iter()
            .map(|(name, member)| Ok((name.clone(), evaluate(member, scope)?)))
            .collect(),
        Value::String(text) => match &parse_text(text)?[..] {
            [Part::Expression(only)] => Ok(value(only, scope)?.into_owned()),
            parts => {
                let texts = parts.iter().map(|part| match part {
                    Part::Text(text) => Ok(text.clone()),
                    Part::Expression(expr) => value(expr, scope).map(|it| plain_text(&it)),
                });
                texts.collect::<Result<String, _>>().map(Value::String)
            }
        },
        other => Ok(other.clone()),
    }
}

fn value<'a>(expr: &'a Expr, scope: &'a Value) -> Result<Cow<'a, Value>, String> {
    let owned = |expr| value(expr, scope).map(Cow::into_owned);
    let holds = |expr| value(expr, scope).and_then(|condition| truth(&condition));
    Ok(Cow::Owned(match expr {
        Expr::Literal(literal) => return Ok(Cow::Borrowed(literal)),
        Expr::Root(name) => return Ok(Cow::Borrowed(&scope[name])),
        Expr::Index(base, key) => match value(base, scope)? {
            Cow::Borrowed(base) => return Ok(index(base, &owned(key)?)),
            Cow::Owned(base) => index(&base, &owned(key)?).into_owned(),
        },
        Expr::Splat(base, names) => {
            let member = |item: &Value| names.iter().fold(item, |it, name| &it[name]).clone();
            match &*value(base, scope)? {
                Value::Null => Value::Array(Vec::new()),
                Value::Array(items) => items.iter().map(member).collect(),
                single => vec![member(single)].into(),
            }
        }
        Expr::List(items) => items.iter().map(owned).collect::<Result<_, _>>()?,
        Expr::Map(entries) => {
            let entries = entries.iter().map(|(key, expr)| Ok((key.clone(), owned(expr)?)));
            entries.collect::<Result<_, String>>()?
        }
        Expr::Call(name, arguments) => {
            functions::call(name, &arguments.iter().map(owned).collect::<Result<Vec<_>, _>>()?)?
        }
        Expr::Not(inner) => (!holds(inner)?).into(),
        Expr::Binary("&&", left, right) => (holds(left)? && holds(right)?).into(),
        Expr::Binary("||", left, right) => (holds(left)? || holds(right)?).into(),
        Expr::Binary(operator, left, right) => operate(operator, &owned(left)?, &owned(right)?)?,
        Expr::Choice(parts) => {
            let [condition, yes, no] = &**parts;
            return value(if holds(condition)? { yes } else { no }, scope);
        }
    }))
}

/// A resource is a list if it has a `count`, yet `x.id` and `x[0].id` work on both kinds.
fn index<'a>(base: &'a Value, key: &Value) -> Cow<'a, Value> {
    let position = key.as_u64().and_then(|position| usize::try_from(position).ok());
    Cow::Borrowed(match (base, key, position) {
        (Value::Array(items), Value::String(name), _) => match &items[..] {
            [only] => &only[name],
            _ => return Cow::Owned(items.iter().map(|item| item[name].clone()).collect()),
        },
        (_, Value::String(name), _) => &base[name],
        (Value::Object(_), _, Some(0)) => base,
        (_, _, Some(position)) => &base[position],
        _ => &Value::Null,
    })
}

fn truth(value: &Value) -> Result<bool, String> {
    match value {
        Value::Null => Ok(false),
        Value::Bool(truth) => Ok(*truth),
        other => Err(format!("{other} is not a boolean")),
    }
}

fn operate(operator: &str, left: &Value, right: &Value) -> Result<Value, String> {
    let misfit = || format!("Cannot compute {left} {operator} {right}");
    let numbers = left.as_f64().zip(right.as_f64());
    let order = || match (left, right) {
        (Value::String(left), Value::String(right)) => Ok(left.cmp(right)),
        _ => numbers.map(|(left, right)| left.total_cmp(&right)).ok_or_else(misfit),
    };
    Ok(match (operator, left, right) {
        ("==", ..) => same(left, right).into(),
        ("!=", ..) => (!same(left, right)).into(),
        ("<", ..) => (order()? == Ordering::Less).into(),
        (">", ..) => (order()? == Ordering::Greater).into(),
        ("<=", ..) => order()?.is_le().into(),
        (">=", ..) => order()?.is_ge().into(),
        ("+", Value::Array(left), Value::Array(right)) => [&left[..], right].concat().into(),
        ("+", Value::String(_), _) | ("+", _, Value::String(_)) => {
            (plain_text(left) + &plain_text(right)).into()
        }
        _ => {
            let result = numbers.map(|(left, right)| match operator {
                "+" => left + right,
                "-" => left - right,
                "*" => left * right,
                "/" => left / right,
                _ => left % right,
            });
            number(result.filter(|result| result.is_finite()).ok_or_else(misfit)?)
        }
    })
}
