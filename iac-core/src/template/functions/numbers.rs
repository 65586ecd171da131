//! Functions on numbers.

use super::{Args, Function, MANY, Outcome, list, node, number};
use crate::inputs::hcl::operators;
use crate::inputs::node::Kind;
use crate::inputs::number::Number;

/// Terraform's own limit.
const LONGEST_RANGE: usize = 1024;

const OUT_OF_RANGE: &str = "the result is out of range";

pub(super) const FUNCTIONS: &[Function] = &[
    ("abs", 1..=1, |args| {
        args.number(0).map(|value| number(value.negated().max(Number::clone(&value))))
    }),
    ("ceil", 1..=1, |args| Ok(number(floor(&args.number(0)?.negated())?.negated()))),
    ("floor", 1..=1, |args| floor(&*args.number(0)?).map(number)),
    ("log", 2..=2, |args| in_f64(args, |value, base| value.ln() / base.ln())),
    ("max", 1..=MANY, |args| {
        Ok(node(Kind::Number(
            args.each(0, operators::number)?.into_iter().max().unwrap_or_default(),
        )))
    }),
    ("min", 1..=MANY, |args| {
        Ok(node(Kind::Number(
            args.each(0, operators::number)?.into_iter().min().unwrap_or_default(),
        )))
    }),
    ("parseint", 2..=2, parseint),
    ("pow", 2..=2, |args| in_f64(args, f64::powf)),
    ("range", 1..=3, range),
    ("signum", 1..=1, |args| Ok(number(i128::from(args.whole(0)?.signum())))),
    ("sum", 1..=1, sum),
];

fn floor(value: &Number) -> Outcome<Number> {
    let step = if value.is_negative() && !value.is_whole() { -1 } else { 0 };
    Ok(value.truncated().plus(&step.into()).ok_or(OUT_OF_RANGE)?)
}

fn in_f64(args: Args<'_>, operation: fn(f64, f64) -> f64) -> Outcome {
    let (left, right) =
        args.number(0)?.to_f64().zip(args.number(1)?.to_f64()).ok_or(OUT_OF_RANGE)?;
    Ok(number(Number::parse(&operation(left, right).to_string()).ok_or(OUT_OF_RANGE)?))
}

fn parseint(args: Args<'_>) -> Outcome {
    let Kind::Text(digits) = &args.0[0].kind else {
        return Err(operators::expected("a string", &args.0[0]));
    };
    let base = u32::try_from(args.whole(1)?).ok().filter(|base| (2..=36).contains(base));
    let parsed = i128::from_str_radix(digits, base.ok_or("the base must be from 2 to 36")?);
    parsed.map(number).map_err(|_| "the text is not a whole number in that base".to_owned())
}

fn range(args: Args<'_>) -> Outcome {
    let given = args.each(0, operators::number)?;
    let (mut next, end) = match &given[..] {
        [start, end, ..] => (Number::clone(start), &**end),
        _ => (Number::default(), &*given[0]),
    };
    let step = given
        .get(2)
        .map_or_else(|| Number::from(if *end < next { -1 } else { 1 }), |step| Number::clone(step));
    let onward = Number::default().cmp(&step);
    if onward.is_eq() || next.cmp(end) == onward.reverse() {
        return Err("the step does not lead towards the end".to_owned());
    }
    let mut items = Vec::new();
    while next.cmp(end) == onward {
        if items.len() == LONGEST_RANGE {
            return Err(format!("the result has more than {LONGEST_RANGE} items"));
        }
        items.push(number(next.clone()));
        next = next.plus(&step).ok_or(OUT_OF_RANGE)?;
    }
    list(items)
}

fn sum(args: Args<'_>) -> Outcome {
    let items = Some(args.list(0)?).filter(|items| !items.is_empty()).ok_or("the list is empty")?;
    let add =
        |total: Number, item| Ok(total.plus(&*operators::number(item)?).ok_or(OUT_OF_RANGE)?);
    items.iter().try_fold(Number::default(), add).map(number)
}
