//! Wording that messages share, for backends as well as the engine.

use std::borrow::Cow;

const MOST_CHOICES_LISTED: usize = 12;
const UNREADABLE_REPLY: &str = "the reply is not what ";

/// `text` with control and direction-changing characters escaped, so that a terminal shows them.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_hidden) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_hidden(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown.into()
}

pub(crate) fn is_hidden(c: char) -> bool {
    (c.is_control() && c != '\t')
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The words for a reply that cannot be understood, such as `the reply is not what vRA sends`.
///
/// [`check`](crate::Engine::check) knows such errors by these words, which survive being quoted in
/// another message. Put the request's method and path before them, and nothing of the body.
pub fn unreadable_reply(platform: &str) -> String {
    format!("{UNREADABLE_REPLY}{platform} sends")
}

pub(crate) fn tells_of_unreadable_reply(message: &str) -> bool {
    message.contains(UNREADABLE_REPLY)
}

/// `a, b and c`.
pub(crate) fn listed(mut items: Vec<String>) -> String {
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

/// The choice that `given` is most likely a misspelling of.
pub fn nearest<'a>(given: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let given = given.to_lowercase();
    let length = given.chars().count();
    let tolerated = (length / 3).clamp(1, 4);
    choices
        .into_iter()
        .filter(|choice| choice.chars().count().abs_diff(length) <= tolerated)
        .map(|choice| (strsim::osa_distance(&given, &choice.to_lowercase()), choice))
        .filter(|(distance, _)| *distance <= tolerated)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, choice)| choice)
}

/// A sentence that lists the valid `choices` and suggests the one nearest to `given`.
///
/// ```
/// assert_eq!(
///     iac_core::text::choices("vmbr", ["vmbr0", "dmz"]),
///     r#"Did you mean "vmbr0"? The choices are "vmbr0", "dmz"."#,
/// );
/// ```
pub fn choices<'a>(given: &str, choices: impl IntoIterator<Item = &'a str>) -> String {
    let choices: Vec<&str> = choices.into_iter().collect();
    if choices.is_empty() {
        return "There are none to choose from.".to_owned();
    }
    let suggestion = nearest(given, choices.iter().copied())
        .map(|nearest| format!("Did you mean {nearest:?}? "))
        .unwrap_or_default();
    let listed: Vec<String> =
        choices.iter().take(MOST_CHOICES_LISTED).map(|choice| format!("{choice:?}")).collect();
    let rest = match choices.len() - listed.len() {
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    format!("{suggestion}The choices are {}{rest}.", listed.join(", "))
}
