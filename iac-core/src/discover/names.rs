//! Names for resources and variables, made from whatever people called their objects.

use std::collections::{HashMap, HashSet};

/// Hands out each name once.
#[derive(Default)]
pub(super) struct Names {
    taken: HashSet<String>,
    /// The last number after each name. All names without an ASCII letter come to the same one.
    numbers: HashMap<String, usize>,
}

impl Names {
    pub(super) fn except(taken: impl Iterator<Item = String>) -> Self {
        Self { taken: taken.collect(), numbers: HashMap::new() }
    }

    /// `wanted`, with a number after it if that is taken.
    pub(super) fn take(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while !self.taken.insert(name.clone()) {
            let number = self.numbers.entry(wanted.to_owned()).or_insert(1);
            *number += 1;
            name = format!("{wanted}_{number}");
        }
        name
    }
}

/// Lower-case ASCII words with `_` between them. `kind` goes first where a digit or nothing would.
pub(super) fn identifier(name: &str, kind: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut words: Vec<&str> = words.collect();
    if !words.first().is_some_and(|word| word.starts_with(|c: char| c.is_ascii_alphabetic())) {
        words.insert(0, kind);
    }
    words.join("_").to_ascii_lowercase()
}

/// `download_file` for `DownloadFile`.
pub(super) fn snake_case(camel: &str) -> String {
    let mut snake = String::new();
    for c in camel.chars() {
        if c.is_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(c.to_ascii_lowercase());
    }
    snake
}
