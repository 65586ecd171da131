//! Names for resources and variables, made from whatever people called their objects.

use std::collections::HashSet;

/// Hands out each name once.
#[derive(Default)]
pub(super) struct Names(pub HashSet<String>);

impl Names {
    /// `wanted`, with a number after it if that is taken.
    pub(super) fn take(&mut self, wanted: &str) -> String {
        let (mut name, mut number) = (wanted.to_owned(), 1);
        while !self.0.insert(name.clone()) {
            number += 1;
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
