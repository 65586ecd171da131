//! Proxmox's calendar events, such as `mon..fri 2:30`.

use std::ops::RangeInclusive;

const KEYWORDS: [&str; 10] = [
    "minutely",
    "hourly",
    "daily",
    "weekly",
    "monthly",
    "quarterly",
    "semiannually",
    "semi-annually",
    "yearly",
    "annually",
];
const DAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// Whether `text` is a keyword, or weekdays, a date and a time of which any may be left out.
pub(super) fn is_schedule(text: &str) -> bool {
    let text = text.strip_suffix(" UTC").unwrap_or(text).to_ascii_lowercase();
    let mut words = text.split(' ').filter(|word| !word.is_empty()).peekable();
    let parts = [is_weekdays, is_date, is_time].map(|is_part| words.next_if(|word| is_part(word)));
    KEYWORDS.contains(&text.as_str())
        || (parts.iter().any(Option::is_some) && words.next().is_none())
}

fn is_weekdays(word: &str) -> bool {
    let is_day = |day: &str| DAYS.iter().any(|name| day == *name || day == &name[..3]);
    word.split(',').all(|range| range.splitn(2, "..").all(is_day))
}

fn is_date(word: &str) -> bool {
    has_fields(word, '-', &[0..=2200, 1..=12, 1..=31]) || has_fields(word, '-', &[1..=12, 1..=31])
}

fn is_time(word: &str) -> bool {
    let clock = [0..=23, 0..=59, 0..=59];
    [&clock[..], &clock[..2], &clock[2..]].iter().any(|fields| has_fields(word, ':', fields))
}

fn has_fields(word: &str, separator: char, ranges: &[RangeInclusive<u32>]) -> bool {
    word.split(separator).count() == ranges.len()
        && word.split(separator).zip(ranges).all(|(field, range)| is_field(field, range))
}

/// `*`, or a list of numbers and ranges. Each may repeat, as in `8..17/2`.
fn is_field(field: &str, range: &RangeInclusive<u32>) -> bool {
    let number = |text: &str| text.parse::<u32>().ok().filter(|_| !text.starts_with('+'));
    field.split(',').all(|item| {
        let (span, step) = item.split_once('/').unwrap_or((item, "1"));
        let is_inside = |end: &str| number(end).is_some_and(|end| range.contains(&end));
        number(step).is_some() && (span == "*" || span.splitn(2, "..").all(is_inside))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calendar_events_are_told_from_other_text() {
        for text in [
            "daily",
            "21:00",
            "*/30",
            "mon..fri 7..18:00/15",
            "sat *-1..7 15:00",
            "2,22:30",
            "Sunday",
            "mon,wed..fri",
            "2030-10-21 1:2:3",
            "*-*-* 02:00 UTC",
            "8..17,22:0/15",
        ] {
            assert!(is_schedule(text), "{text}");
        }
        for text in
            ["", "0 2 * * *", "24:00", "2:60", "nightly", "2:00 mon", "mon-fri", "13-1", "é"]
        {
            assert!(!is_schedule(text), "{text}");
        }
    }
}
