//! Calendar events, which are `[WEEKDAYS] [[YEARS-]MONTHS-DAYS] [[HOURS:]MINUTES[:SECONDS]]`.

use crate::pve::model::record::is_among;
use crate::pve::wire::schema::is_match;

const SHORTHANDS: &str =
    "minutely hourly daily weekly monthly yearly annually quarterly semiannually semi-annually";

pub fn is_calendar_event(text: &str) -> bool {
    let text = text.strip_suffix(" UTC").unwrap_or(text);
    let mut words = text.split_whitespace().peekable();
    let days = words.next_if(|word| word.split(',').flat_map(|it| it.split("..")).all(is_weekday));
    let date = words.next_if(|word| is_date(word));
    let time = words.next_if(|word| is_time(word));
    is_among(SHORTHANDS, text) || (days.or(date).or(time).is_some() && words.next().is_none())
}

fn is_weekday(text: &str) -> bool {
    is_match!("(?i)(mon|fri|sun)(day)?|tue(sday)?|wed(nesday)?|thu(rsday)?|sat(urday)?", text)
}

fn is_date(text: &str) -> bool {
    match text.split('-').collect::<Vec<_>>()[..] {
        [months, days] => is_set(months, 12) && is_set(days, 31),
        [years, months, days] => is_set(years, 2199) && is_set(months, 12) && is_set(days, 31),
        _ => false,
    }
}

fn is_time(text: &str) -> bool {
    match text.split(':').collect::<Vec<_>>()[..] {
        [minutes] => is_set(minutes, 59),
        [hours, minutes] => is_set(hours, 23) && is_set(minutes, 59),
        [hours, minutes, seconds] => {
            is_set(hours, 23) && is_set(minutes, 59) && is_set(seconds, 59)
        }
        _ => false,
    }
}

/// Such as `*`, `*/5` or `1,8..17/2`.
fn is_set(text: &str, highest: u32) -> bool {
    let fits = |number: &str| number.parse().is_ok_and(|number: u32| number <= highest);
    is_match!(r"\*(/\d+)?", text)
        || text.split(',').all(|item| {
            is_match!(r"\d+(\.\.\d+)?(/\d+)?", item)
                && item.split('/').take(1).flat_map(|range| range.split("..")).all(fits)
        })
}
