//! Admits a request's XML body.

use roxmltree::Document;

use super::error::{ApiError, Result, require};
use super::order;
use super::read::Node;

const DEEPEST: usize = 48;

/// Parses a body, checks its root and the order of its elements, and hands the root to `read`.
pub fn document<T>(body: &[u8], root: &str, read: impl FnOnce(Node) -> Result<T>) -> Result<T> {
    let malformed = |why: &dyn std::fmt::Display| ApiError::bad(format!("Bad request: {why}"));
    let text = std::str::from_utf8(body).map_err(|error| malformed(&error))?;
    require!(depth(text) <= DEEPEST, "Bad request: elements are nested over {DEEPEST} deep");
    let document = Document::parse(text).map_err(|error| malformed(&error))?;
    let node = Node(document.root_element());
    require!(
        node.is(root),
        "Bad request: cvc-elt.1: Cannot find the declaration of element '{}'. Expected '{root}' \
         in its namespace.",
        node.name()
    );
    order::check(node)?;
    read(node)
}

/// The parser recurses, so nesting is measured before it runs.
fn depth(mut text: &str) -> usize {
    let (mut depth, mut deepest) = (0_usize, 0);
    while let Some((_, rest)) = text.split_once('<') {
        let skipped = [("!--", "-->"), ("![CDATA[", "]]>"), ("?", "?>")];
        if let Some((_, end)) = skipped.iter().find(|(start, _)| rest.starts_with(start)) {
            text = rest.split_once(end).map_or("", |(_, after)| after);
            continue;
        }
        let mut quote = None;
        let end = rest.bytes().position(|byte| {
            if matches!(byte, b'"' | b'\'') && quote.is_none_or(|open| open == byte) {
                quote = quote.xor(Some(byte));
            }
            quote.is_none() && byte == b'>'
        });
        let (tag, after) = rest.split_at(end.unwrap_or(rest.len()));
        if tag.starts_with('/') {
            depth = depth.saturating_sub(1);
        } else if !tag.ends_with('/') {
            depth += 1;
            deepest = deepest.max(depth);
        }
        text = after;
    }
    deepest
}
