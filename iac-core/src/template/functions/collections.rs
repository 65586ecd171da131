//! Functions on lists, sets and maps.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use unicode_segmentation::UnicodeSegmentation;

use super::encodings::json;
use super::{
    Args, Function, MANY, Outcome, as_list, as_map, as_texts, as_whole, flag, list, map, node,
    number, text,
};
use crate::inputs::hcl::operators::{self, boolean, equal, expected, sorted, unify};
use crate::inputs::limits::{self, MOST_VALUES};
use crate::inputs::node::{Kind, Node, Place, Role};

pub(super) const FUNCTIONS: &[Function] = &[
    ("alltrue", 1..=1, |args| Ok(flag(!truths(args)?.contains(&false)))),
    ("anytrue", 1..=1, |args| Ok(flag(truths(args)?.contains(&true)))),
    ("chunklist", 2..=2, chunklist),
    ("coalesce", 1..=MANY, coalesce),
    ("coalescelist", 1..=MANY, coalescelist),
    ("compact", 1..=1, compact),
    ("concat", 1..=MANY, |args| list(args.each(0, as_sequence)?.concat())),
    ("contains", 2..=2, |args| Ok(flag(args.list(0)?.iter().any(|item| equal(item, &args.0[1]))))),
    ("distinct", 1..=1, |args| list(distinct(unified(args.list(0)?)?))),
    ("element", 2..=2, element),
    ("flatten", 1..=1, |args| list(flattened(args.list(0)?))),
    ("index", 2..=2, index),
    ("keys", 1..=1, |args| list(sorted(args.map(0)?).into_iter().map(|(key, _)| text(key)))),
    ("length", 1..=1, length),
    ("lookup", 2..=3, lookup),
    ("merge", 0..=MANY, merge),
    ("one", 1..=1, one),
    ("reverse", 1..=1, |args| list(args.list(0)?.iter().rev().cloned())),
    ("setintersection", 1..=MANY, |args| filtered_set(args, true)),
    ("setproduct", 2..=MANY, setproduct),
    ("setsubtract", 2..=2, |args| filtered_set(args, false)),
    ("setunion", 1..=MANY, |args| set(&args.each(0, as_list)?.concat())),
    ("slice", 3..=3, slice),
    ("sort", 1..=1, sort),
    ("tobool", 1..=1, |args| unless_null(args, tobool)),
    ("tolist", 1..=1, |args| unless_null(args, |value| list(unified(as_list(value)?)?))),
    ("tomap", 1..=1, |args| unless_null(args, tomap)),
    ("tonumber", 1..=1, |args| {
        unless_null(args, |value| Ok(node(Kind::Number(operators::number(value)?))))
    }),
    ("toset", 1..=1, |args| unless_null(args, |value| set(as_list(value)?))),
    ("tostring", 1..=1, |args| unless_null(args, |value| operators::text(value).map(text))),
    ("transpose", 1..=1, transpose),
    ("values", 1..=1, |args| {
        list(sorted(args.map(0)?).into_iter().map(|(_, value)| value.clone()))
    }),
    ("zipmap", 2..=2, zipmap),
];

fn as_sequence(value: &Node) -> Outcome<&[Node]> {
    if value.role() == Role::Set {
        Err("expected a list, found a set".to_owned())
    } else {
        as_list(value)
    }
}

fn unless_null(args: Args<'_>, convert: fn(&Node) -> Outcome) -> Outcome {
    if args.0[0].is_null() { Ok(node(Kind::Null)) } else { convert(&args.0[0]) }
}

fn unified(items: &[Node]) -> Outcome<Vec<Node>> {
    let mut items = items.to_vec();
    unify(&mut items).map(|()| items)
}

fn distinct(mut items: Vec<Node>) -> Vec<Node> {
    let mut seen = HashSet::new();
    items.retain(|item| seen.insert(json(item)));
    items
}

fn set(items: &[Node]) -> Outcome {
    let mut items = distinct(unified(items)?);
    items.sort_by_cached_key(|item| match &item.kind {
        Kind::Number(number) => (false, Some(number.clone()), String::new()),
        Kind::Text(text) => (false, None, text.to_string()),
        _ => (item.is_null(), None, json(item)),
    });
    Node::list(items, Role::Set, Place::default()).map_err(|flaw| flaw.message)
}

/// The first set's items that are in all of the others, or in none of them.
fn filtered_set(args: Args<'_>, present: bool) -> Outcome {
    let lists = args.each(0, as_list)?;
    let mut all = unified(&lists.concat())?.into_iter();
    let mut kept: Vec<Node> = all.by_ref().take(lists[0].len()).collect();
    for other in &lists[1..] {
        let other: HashSet<String> =
            all.by_ref().take(other.len()).map(|item| json(&item)).collect();
        kept.retain(|item| other.contains(&json(item)) == present);
    }
    set(&kept)
}

fn setproduct(args: Args<'_>) -> Outcome {
    let lists = args.each(0, |value| unified(as_list(value)?))?;
    let count = lists.iter().fold(1usize, |count, items| count.saturating_mul(items.len()));
    if count.saturating_mul(lists.len() + 1) > MOST_VALUES {
        return Err(limits::too_many_values());
    }
    let combination = |mut index: usize| {
        let mut picked = Vec::with_capacity(lists.len());
        for items in lists.iter().rev() {
            picked.push(items[index % items.len()].clone());
            index /= items.len();
        }
        list(picked.into_iter().rev())
    };
    let all = (0..count).map(combination).collect::<Outcome<Vec<_>>>()?;
    if args.0.iter().any(|value| value.role() == Role::Set) { set(&all) } else { list(all) }
}

fn truths(args: Args<'_>) -> Outcome<Vec<bool>> {
    args.list(0)?
        .iter()
        .map(|item| if item.is_null() { Ok(false) } else { boolean(item) })
        .collect()
}

fn chunklist(args: Args<'_>) -> Outcome {
    let (items, size): (_, usize) = (unified(args.list(0)?)?, args.get(1, as_whole)?);
    let chunks = items.chunks(if size == 0 { usize::MAX } else { size });
    list(chunks.map(|chunk| list(chunk.to_vec())).collect::<Outcome<Vec<_>>>()?)
}

fn is_blank(value: &Node) -> bool {
    value.is_null() || matches!(&value.kind, Kind::Text(text) if text.is_empty())
}

fn coalesce(args: Args<'_>) -> Outcome {
    Ok(unified(args.0)?
        .into_iter()
        .find(|value| !is_blank(value))
        .ok_or("every argument is null or empty")?)
}

fn coalescelist(args: Args<'_>) -> Outcome {
    let lists = args.each(0, as_sequence)?;
    list(lists.into_iter().find(|items| !items.is_empty()).ok_or("every list is empty")?.to_vec())
}

fn compact(args: Args<'_>) -> Outcome {
    let filled = args.list(0)?.iter().filter(|item| !is_blank(item));
    list(filled.map(|item| operators::text(item).map(text)).collect::<Outcome<Vec<_>>>()?)
}

fn element(args: Args<'_>) -> Outcome {
    let items = args.get(0, as_sequence)?;
    let index = args.whole(1)?.checked_rem_euclid(items.len() as i64).ok_or("the list is empty")?;
    Ok(items[index as usize].clone())
}

fn flattened(items: &[Node]) -> Vec<Node> {
    items
        .iter()
        .flat_map(|item| item.items().map_or_else(|| vec![item.clone()], flattened))
        .collect()
}

fn index(args: Args<'_>) -> Outcome {
    let position = args.get(0, as_sequence)?.iter().position(|item| equal(item, &args.0[1]));
    Ok(number(position.ok_or("the value is not in the list")? as i128))
}

fn length(args: Args<'_>) -> Outcome {
    let length = match &args.0[0].kind {
        Kind::Text(text) => text.graphemes(true).count(),
        Kind::List(list) => list.items.len(),
        Kind::Map(map) => map.items.len(),
        _ => return Err(expected("a string, a list or a map", &args.0[0])),
    };
    Ok(number(length as i128))
}

fn lookup(args: Args<'_>) -> Outcome {
    Ok(args
        .map(0)?
        .get(&*args.text(1)?)
        .or(args.0.get(2))
        .ok_or("the map has no such key")?
        .clone())
}

fn merge(args: Args<'_>) -> Outcome {
    let maps =
        args.each(0, |value| if value.is_null() { Ok(None) } else { as_map(value).map(Some) })?;
    map(maps.into_iter().flatten().flatten().map(|(key, value)| (key.clone(), value.clone())))
}

fn one(args: Args<'_>) -> Outcome {
    match args.list(0)? {
        [] => Ok(node(Kind::Null)),
        [only] => Ok(only.clone()),
        _ => Err("the list has more than one item".to_owned()),
    }
}

fn slice(args: Args<'_>) -> Outcome {
    let range: std::ops::Range<usize> = args.get(1, as_whole)?..args.get(2, as_whole)?;
    list(args.get(0, as_sequence)?.get(range).ok_or("the range is not in the list")?.to_vec())
}

fn sort(args: Args<'_>) -> Outcome {
    let mut items = args.get(0, as_texts)?;
    items.sort();
    list(items.into_iter().map(text))
}

fn tobool(value: &Node) -> Outcome {
    boolean(value).map(flag)
}

fn tomap(value: &Node) -> Outcome {
    let entries = as_map(value)?;
    map(entries.keys().cloned().zip(unified(&Vec::from_iter(entries.values().cloned()))?))
}

fn transpose(args: Args<'_>) -> Outcome {
    let mut turned = BTreeMap::<Arc<str>, Vec<Node>>::new();
    for (key, values) in sorted(args.map(0)?) {
        for value in as_texts(values)? {
            turned.entry(value.into()).or_default().push(node(Kind::Text(key.clone())));
        }
    }
    map(turned
        .into_iter()
        .map(|(key, keys)| Ok((key, list(keys)?)))
        .collect::<Outcome<Vec<_>>>()?)
}

fn zipmap(args: Args<'_>) -> Outcome {
    let (keys, values) = (args.get(0, as_texts)?, args.get(1, as_sequence)?);
    if keys.len() != values.len() {
        return Err(format!("there are {} keys and {} values", keys.len(), values.len()));
    }
    map(keys.into_iter().map(Arc::from).zip(values.iter().cloned()))
}
