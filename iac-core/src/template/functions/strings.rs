//! Functions on text. Lengths and positions count whole characters, accents included.

use regex_lite::{Captures, Regex};
use unicode_segmentation::UnicodeSegmentation;

use super::{Args, Function, MANY, Outcome, as_texts, check_room, flag, list, map, node, text};
use crate::inputs::node::Kind;

pub(super) const FUNCTIONS: &[Function] = &[
    ("basename", 1..=1, basename),
    ("chomp", 1..=1, |args| Ok(text(args.text(0)?.trim_end_matches(['\r', '\n'])))),
    ("endswith", 2..=2, |args| Ok(flag(args.text(0)?.ends_with(&*args.text(1)?)))),
    ("indent", 2..=2, indent),
    ("join", 2..=MANY, join),
    ("lower", 1..=1, |args| Ok(text(String::from_iter(args.text(0)?.chars().map(lower))))),
    ("regex", 2..=2, regex),
    ("regexall", 2..=2, regexall),
    ("replace", 3..=3, replace),
    ("split", 2..=2, split),
    ("startswith", 2..=2, |args| Ok(flag(args.text(0)?.starts_with(&*args.text(1)?)))),
    ("strcontains", 2..=2, |args| Ok(flag(args.text(0)?.contains(&*args.text(1)?)))),
    ("strrev", 1..=1, |args| Ok(text(String::from_iter(args.text(0)?.graphemes(true).rev())))),
    ("substr", 3..=3, substr),
    ("title", 1..=1, title),
    ("trim", 2..=2, trim),
    ("trimprefix", 2..=2, trimprefix),
    ("trimspace", 1..=1, |args| Ok(text(args.text(0)?.trim()))),
    ("trimsuffix", 2..=2, trimsuffix),
    ("upper", 1..=1, |args| Ok(text(String::from_iter(args.text(0)?.chars().map(upper))))),
];

/// Terraform maps one character to one, so `ß` stays as it is.
fn upper(c: char) -> char {
    let mut mapped = c.to_uppercase();
    mapped.next().filter(|_| mapped.len() == 0).unwrap_or(c)
}

fn lower(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}

fn basename(args: Args<'_>) -> Outcome {
    let path = args.text(0)?;
    let nameless = if path.is_empty() { "." } else { "/" };
    Ok(text(path.rsplit('/').find(|name| !name.is_empty()).unwrap_or(nameless)))
}

fn title(args: Args<'_>) -> Outcome {
    let mut starts_word = true;
    let capitalise = |c: char| {
        let separates =
            c.is_whitespace() || (c.is_ascii() && !c.is_ascii_alphanumeric() && c != '_');
        if std::mem::replace(&mut starts_word, separates) { upper(c) } else { c }
    };
    Ok(text(String::from_iter(args.text(0)?.chars().map(capitalise))))
}

fn indent(args: Args<'_>) -> Outcome {
    let (width, lines): (usize, _) = (args.get(0, super::as_whole)?, args.text(1)?);
    check_room(lines.matches('\n').count().max(1), width)?;
    Ok(text(lines.replace('\n', &format!("\n{}", " ".repeat(width)))))
}

fn join(args: Args<'_>) -> Outcome {
    let (separator, items) = (args.text(0)?, args.each(1, as_texts)?.concat());
    check_room(items.len(), separator.len())?;
    Ok(text(items.join(&*separator)))
}

fn split(args: Args<'_>) -> Outcome {
    let (separator, whole) = (args.text(0)?, args.text(1)?);
    list(
        whole.split(&*separator).filter(|part| !separator.is_empty() || !part.is_empty()).map(text),
    )
}

fn substr(args: Args<'_>) -> Outcome {
    let (whole, offset, length) = (args.text(0)?, args.whole(1)?, args.whole(2)?);
    let start = usize::try_from(offset).unwrap_or_else(|_| {
        whole.graphemes(true).count().saturating_sub(offset.unsigned_abs() as usize)
    });
    // Terraform takes a length of 0 as the rest when the offset is negative.
    let length = usize::try_from(length).ok().filter(|length| *length > 0 || offset >= 0);
    Ok(text(String::from_iter(
        whole.graphemes(true).skip(start).take(length.unwrap_or(usize::MAX)),
    )))
}

fn trim(args: Args<'_>) -> Outcome {
    let unwanted: std::collections::HashSet<char> = args.text(1)?.chars().collect();
    Ok(text(args.text(0)?.trim_matches(|c| unwanted.contains(&c))))
}

fn trimprefix(args: Args<'_>) -> Outcome {
    let whole = args.text(0)?;
    Ok(text(whole.strip_prefix(&*args.text(1)?).unwrap_or(&whole)))
}

fn trimsuffix(args: Args<'_>) -> Outcome {
    let whole = args.text(0)?;
    Ok(text(whole.strip_suffix(&*args.text(1)?).unwrap_or(&whole)))
}

fn compile(pattern: &str) -> Outcome<Regex> {
    Regex::new(pattern).map_err(|cause| format!("the regular expression is not valid: {cause}"))
}

fn replace(args: Args<'_>) -> Outcome {
    let (whole, old, new) = (args.text(0)?, args.text(1)?, args.text(2)?);
    let Some(pattern) = old.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) else {
        check_room(whole.matches(&*old).count(), new.len())?;
        return Ok(text(whole.replace(&*old, &new)));
    };
    let pattern = compile(pattern)?;
    check_room(new.matches('$').count(), whole.len())?;
    check_room(pattern.find_iter(&whole).count(), new.len())?;
    Ok(text(pattern.replace_all(&whole, &*new)))
}

fn regex(args: Args<'_>) -> Outcome {
    let (pattern, whole) = (compile(&args.text(0)?)?, args.text(1)?);
    groups(&pattern, &pattern.captures(&whole).ok_or("the pattern does not match")?)
}

fn regexall(args: Args<'_>) -> Outcome {
    let (pattern, whole) = (compile(&args.text(0)?)?, args.text(1)?);
    check_room(pattern.captures_len(), whole.len())?;
    list(
        pattern
            .captures_iter(&whole)
            .map(|found| groups(&pattern, &found))
            .collect::<Outcome<Vec<_>>>()?,
    )
}

/// The match itself, a list of its groups, or a map of its named groups.
fn groups(pattern: &Regex, found: &Captures<'_>) -> Outcome {
    let values = found
        .iter()
        .skip(1)
        .map(|group| group.map_or(node(Kind::Null), |group| text(group.as_str())));
    let names: Vec<&str> = pattern.capture_names().flatten().collect();
    match (found.len() - 1, names.len()) {
        (0, _) => Ok(text(&found[0])),
        (_, 0) => list(values),
        (all, named) if all == named => map(names.into_iter().map(Into::into).zip(values)),
        _ => Err("the pattern mixes named and unnamed groups".to_owned()),
    }
}
