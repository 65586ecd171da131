//! Fixtures that hold a simulator's ids, which are new in every run. The clients' tests include it.

use std::path::Path;
use std::{env, fs};

const UUID_GROUPS: [usize; 5] = [8, 4, 4, 4, 12];

/// Writes `text` to the crate's `tests/it/takeover/{name}`, if `IAC_RECORD_FIXTURES` is set.
pub fn record(name: &str, text: &str) {
    if env::var_os("IAC_RECORD_FIXTURES").is_some() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/takeover");
        fs::write(folder.join(name), text).unwrap();
    }
}

/// `code` with `id(0)`, `id(1)` and so on for its literals that hold a UUID, and those literals.
pub fn without_ids(code: &str) -> (String, Vec<String>) {
    let has_uuid = |text: &str| {
        let mut words = text.split(|c: char| !c.is_ascii_hexdigit() && c != '-');
        words.any(|word| word.split('-').map(str::len).eq(UUID_GROUPS))
    };
    let (mut pieces, mut ids) = (code.split('"'), Vec::<String>::new());
    let mut text = pieces.next().unwrap_or_default().to_owned();
    while let Some(piece) = pieces.next() {
        if has_uuid(piece) {
            text += &format!("id({}){}", ids.len(), pieces.next().unwrap());
            ids.push(piece.to_owned());
        } else {
            text += &format!("\"{piece}");
        }
    }
    (text, ids)
}
