//! The `filter` parameter of queries and listings: `name==web*;(status==a,status==b)`.

use std::cmp::Ordering;

use super::error::{ApiError, Result};
use super::urn;

const DEEPEST: usize = 32;
const OPERATORS: [(&str, &[Ordering]); 6] = [
    ("==", &[Ordering::Equal]),
    ("!=", &[Ordering::Less, Ordering::Greater]),
    ("=lt=", &[Ordering::Less]),
    ("=le=", &[Ordering::Less, Ordering::Equal]),
    ("=gt=", &[Ordering::Greater]),
    ("=ge=", &[Ordering::Greater, Ordering::Equal]),
];

#[derive(Debug)]
pub enum Filter {
    All(Vec<Filter>),
    Any(Vec<Filter>),
    Term { attribute: String, accepts: &'static [Ordering], value: String },
}

impl Filter {
    pub fn parse(text: &str) -> Result<Self> {
        let mut rest = text;
        let filter = if text.is_empty() { Some(Self::All(Vec::new())) } else { any(&mut rest, 0) };
        filter.filter(|_| rest.is_empty()).ok_or_else(|| {
            ApiError::bad(format!("Bad request: the filter expression \"{text}\" is not valid."))
        })
    }

    pub fn attributes(&self) -> Vec<&str> {
        match self {
            Self::All(parts) | Self::Any(parts) => {
                parts.iter().flat_map(Self::attributes).collect()
            }
            Self::Term { attribute, .. } => vec![attribute],
        }
    }

    pub fn matches(&self, value_of: &impl Fn(&str) -> Option<String>) -> bool {
        match self {
            Self::All(parts) => parts.iter().all(|part| part.matches(value_of)),
            Self::Any(parts) => parts.iter().any(|part| part.matches(value_of)),
            Self::Term { attribute, accepts, value } => value_of(attribute).is_some_and(|actual| {
                let same = if actual.starts_with("urn:vcloud:") {
                    urn::uuid(&actual) == urn::uuid(value)
                } else {
                    wildcard(&value.to_lowercase(), &actual.to_lowercase())
                };
                let unequal = || compare(&actual, value).then(Ordering::Less);
                accepts.contains(&if same { Ordering::Equal } else { unequal() })
            }),
        }
    }
}

/// As numbers if both are, and otherwise without case.
pub fn compare(left: &str, right: &str) -> Ordering {
    match (left.parse::<i64>(), right.parse::<i64>()) {
        (Ok(left), Ok(right)) => left.cmp(&right),
        (Ok(_), Err(_)) => Ordering::Less,
        (Err(_), Ok(_)) => Ordering::Greater,
        _ => left.to_lowercase().cmp(&right.to_lowercase()),
    }
}

fn wildcard(pattern: &str, text: &str) -> bool {
    let Some((first, others)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = others.rsplit_once('*').unwrap_or(("", others));
    let between = text.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    let after =
        |rest| middle.split('*').try_fold(rest, |rest: &str, part| Some(rest.split_once(part)?.1));
    between.and_then(after).is_some()
}

fn eat(rest: &mut &str, token: &str) -> bool {
    rest.strip_prefix(token).map(|after| *rest = after).is_some()
}

fn any(rest: &mut &str, depth: usize) -> Option<Filter> {
    let mut parts = vec![all(rest, depth)?];
    while eat(rest, ",") {
        parts.push(all(rest, depth)?);
    }
    Some(Filter::Any(parts))
}

fn all(rest: &mut &str, depth: usize) -> Option<Filter> {
    let mut parts = vec![term(rest, depth)?];
    // The vendor's SDK leaves a `;` at the end of some filters.
    while eat(rest, ";") && !rest.is_empty() {
        parts.push(term(rest, depth)?);
    }
    Some(Filter::All(parts))
}

fn term(rest: &mut &str, depth: usize) -> Option<Filter> {
    if eat(rest, "(") {
        let inner = if depth < DEEPEST { any(rest, depth + 1) } else { None };
        return inner.filter(|_| eat(rest, ")"));
    }
    let (attribute, after) = rest.split_at(rest.find(['=', '!', ';', ',', '(', ')'])?);
    *rest = after;
    let (_, accepts) = OPERATORS.into_iter().find(|(operator, _)| eat(rest, operator))?;
    let (mut value, mut characters) = (String::new(), rest.chars());
    while !characters.as_str().starts_with([';', ',', '(', ')']) {
        match characters.next() {
            Some('\\') => value.push(characters.next()?),
            Some(character) => value.push(character),
            None => break,
        }
    }
    *rest = characters.as_str();
    Some(Filter::Term { attribute: attribute.to_owned(), accepts, value })
}
