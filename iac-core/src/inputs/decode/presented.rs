//! Scalars as serde's errors describe them, so that an error can be traced to its value.

use serde::de::Unexpected;

use super::scalars;
use crate::inputs::node::{Kind, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Sort {
    Text,
    Number,
    Bool,
}

/// A scalar as a visitor saw it.
#[derive(Debug, PartialEq)]
pub(super) struct Presented(pub(super) Sort, String);

impl Presented {
    pub(super) fn from_serde(found: Unexpected<'_>) -> Option<Self> {
        Some(match found {
            Unexpected::Str(text) => Self(Sort::Text, text.to_owned()),
            Unexpected::Bool(flag) => Self(Sort::Bool, flag.to_string()),
            Unexpected::Unsigned(whole) => Self(Sort::Number, whole.to_string()),
            Unexpected::Signed(whole) => Self(Sort::Number, whole.to_string()),
            Unexpected::Float(float) => Self(Sort::Number, float.to_string()),
            _ => return None,
        })
    }

    pub(super) fn of(node: &Node, sort: Sort) -> Option<Self> {
        let text = match sort {
            Sort::Text => node.to_text()?.into_owned(),
            Sort::Number => scalars::number(node).ok()??.to_string(),
            Sort::Bool => scalars::boolean(node).ok()?.to_string(),
        };
        Some(Self(sort, text))
    }
}

pub(super) fn natural_sort(kind: &Kind) -> Sort {
    match kind {
        Kind::Bool(_) => Sort::Bool,
        Kind::Number(_) => Sort::Number,
        Kind::Bare(text) => scalars::untyped(text).as_ref().map_or(Sort::Text, natural_sort),
        _ => Sort::Text,
    }
}
