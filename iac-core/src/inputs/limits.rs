//! How much input is accepted. `docs/inputs.md` lists the same figures.

/// The size of one file, and of one function's result.
pub(crate) const MOST_BYTES: usize = 256 << 20;

/// Levels of lists, maps, brackets and template directives.
pub(crate) const MOST_DEPTH: usize = 64;

/// Values in one document once aliases are expanded, and steps in one evaluation.
pub(crate) const MOST_VALUES: usize = 20_000_000;

/// Text counts as one more value for each this many bytes.
pub(crate) const BYTES_PER_VALUE: usize = 16;

/// Cells in a table's row, as in a spreadsheet.
#[cfg(feature = "csv")]
pub(crate) const MOST_COLUMNS: usize = 16_384;

/// Errors in one report, and likewise warnings.
pub(crate) const MOST_REPORTED: usize = 50;

pub(crate) fn too_deep() -> String {
    format!("nesting goes beyond the limit of {MOST_DEPTH} levels")
}

pub(crate) fn too_many_values() -> String {
    format!("the input expands beyond the limit of {} million values", MOST_VALUES / 1_000_000)
}

/// Whether `text` has too many values by the look of it, before a parser spends memory on them.
pub(crate) fn looks_too_large(text: &str) -> bool {
    let count = |marks: &[u8]| text.bytes().filter(|byte| marks.contains(byte)).count();
    text.len() > MOST_VALUES
        && [&b","[..], b"\n", b"[{"].into_iter().any(|marks| count(marks) > MOST_VALUES)
}
