//! Reading import ids.

const UUID_GROUPS: [usize; 5] = [8, 4, 4, 4, 12];

/// `text` as vRA spells a UUID, if it is one. Anything else would get a 400 that explains nothing.
pub(super) fn uuid(text: &str) -> Option<String> {
    let text = text.trim();
    let is_uuid = text.split('-').map(str::len).eq(UUID_GROUPS)
        && text.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    is_uuid.then(|| text.to_ascii_lowercase())
}
