//! Masks credentials in queries and bodies.
//!
//! Plain searches, because a regular expression takes seconds over a large vApp.

const MASK: &str = "REDACTED";

pub fn redact(text: &str) -> String {
    let text = mask(text, "AdminPassword", element_content);
    let text = mask(&text, "DomainUserPassword", element_content);
    let text = mask(&text, "_token=", |_, _, after| {
        Some((0, after.find(['&', '<', ' ', '\n']).unwrap_or(after.len())))
    });
    mask(&text, "_token\":\"", |_, _, after| Some((0, after.find('"')?)))
}

/// Given the text before a mark, the mark and the text after it: where in that the secret lies.
type Locate = fn(&str, &str, &str) -> Option<(usize, usize)>;

fn mask(mut text: &str, mark: &str, locate: Locate) -> String {
    let mut masked = String::with_capacity(text.len());
    while let Some((before, after)) = text.split_once(mark) {
        masked.extend([before, mark]);
        text = after;
        if let Some((start, end)) = locate(before, mark, after).filter(|(start, end)| start < end) {
            masked.extend([&after[..start], MASK]);
            text = &after[end..];
        }
    }
    masked + text
}

fn element_content(before: &str, name: &str, after: &str) -> Option<(usize, usize)> {
    let (_, prefix) = before.rsplit_once('<')?;
    let (attributes, content) = after.split_once('>')?;
    let opens = (prefix.is_empty() || prefix.ends_with(':') && !prefix.contains(['/', '>']))
        && attributes.chars().next().is_none_or(char::is_whitespace)
        && !attributes.ends_with('/');
    let end = || content.find(&format!("</{prefix}{name}")).unwrap_or(content.len());
    opens.then(|| (attributes.len() + 1, attributes.len() + 1 + end()))
}
