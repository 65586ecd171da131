//! Folds diagnostics that say the same about many resources.

use indexmap::IndexMap;

use crate::Diagnostic;

const MOST_ADDRESSES_LISTED: usize = 5;

/// One mistake in a `for_each`, or one node that is down, would otherwise fill many screens.
pub(crate) fn folded(diagnostics: &[Diagnostic]) -> Vec<Diagnostic> {
    let mut groups: IndexMap<_, (&Diagnostic, Vec<&str>)> = IndexMap::new();
    for one in diagnostics {
        let news = (one.severity(), one.summary(), one.detail(), one.field(), one.location());
        let (first, others) = groups.entry(news).or_insert((one, Vec::new()));
        others.extend(one.address().filter(|_| one.address() != first.address()));
    }
    let fold = |(first, others): (&Diagnostic, Vec<&str>)| {
        let (listed, rest) = others.split_at(others.len().min(MOST_ADDRESSES_LISTED));
        let more =
            if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        match listed {
            [] => first.clone(),
            _ => {
                first.clone().with_detail(format!("The same goes for {}{more}.", listed.join(", ")))
            }
        }
    };
    groups.into_values().map(fold).collect()
}
