//! `yamldecode`, which types unquoted scalars by Terraform's own mix of YAML 1.1 and 1.2.

use super::in_argument;
use super::{Args, Outcome, flag, list, map, number, text};
use crate::inputs::formats::yaml;
use crate::inputs::node::{Kind, Node, Place};
use crate::inputs::number::Number;
use crate::inputs::report::Report;

pub(super) fn decode(args: Args<'_>) -> Outcome {
    let source = args.text(0)?;
    if source.lines().map(str::trim).all(|line| line.is_empty() || line.starts_with('#')) {
        return Err("the text holds no document".to_owned());
    }
    typed(&yaml::parse(&source, Place::default(), &mut Report::default()).map_err(in_argument)?)
}

fn typed(value: &Node) -> Outcome {
    match &value.kind {
        Kind::Bare(word) => Ok(scalar(word)),
        Kind::List(bare) => list(bare.items.iter().map(typed).collect::<Outcome<Vec<_>>>()?),
        Kind::Map(bare) => {
            let values = bare.items.values().map(typed).collect::<Outcome<Vec<_>>>()?;
            map(bare.items.keys().cloned().zip(values))
        }
        _ => Ok(value.clone()),
    }
}

fn scalar(word: &str) -> Node {
    let in_base = |prefix, base| u64::from_str_radix(word.strip_prefix(prefix)?, base).ok();
    match word {
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            flag(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            flag(false)
        }
        _ if is_date(word) => text(format!("{word}T00:00:00Z")),
        _ => in_base("0x", 16)
            .or_else(|| in_base("0o", 8))
            .map(|whole| Number::from(i128::from(whole)))
            .or_else(|| Number::parse(word))
            .map_or_else(|| text(word), number),
    }
}

fn is_date(word: &str) -> bool {
    word.len() == "2000-01-01".len()
        && humantime::parse_rfc3339(&format!("{word}T00:00:00Z")).is_ok()
}
