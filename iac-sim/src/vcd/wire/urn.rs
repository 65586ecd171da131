//! Ids of the form `urn:vcloud:KIND:UUID`.

use uuid::Uuid;

const UUID_LENGTH: usize = 36;

pub fn new(kind: &str) -> String {
    of(kind, &Uuid::new_v4().to_string())
}

pub fn of(kind: &str, uuid: &str) -> String {
    format!("urn:vcloud:{kind}:{uuid}")
}

pub fn kind(urn: &str) -> &str {
    urn.split(':').nth(2).unwrap_or_default()
}

/// The UUID that a URN or an href ends in, or else the whole text.
pub fn uuid(text: &str) -> &str {
    let trimmed = text.trim_end_matches('/');
    let tail = trimmed.get(trimmed.len().saturating_sub(UUID_LENGTH)..);
    tail.filter(|tail| is_uuid(tail)).unwrap_or(text)
}

pub fn is_uuid(text: &str) -> bool {
    text.len() == UUID_LENGTH && Uuid::try_parse(text).is_ok()
}

/// The URN for an href under `/api` or `/cloudapi`.
pub fn from_href(href: &str) -> Option<String> {
    let href = percent_encoding::percent_decode_str(href).decode_utf8_lossy();
    let mut segments = href.trim_end_matches('/').rsplit('/');
    let (last, collection) = (segments.next()?, segments.next()?);
    if last.starts_with("urn:vcloud:") {
        return Some(last.to_owned());
    }
    from_path(collection, last)
}

/// The URN for the two segments that follow `/api`.
pub fn from_path(collection: &str, segment: &str) -> Option<String> {
    let id = uuid(segment);
    let kind = match (collection, segment.strip_suffix(id)?) {
        ("vApp", "vapp-") => "vapp",
        ("vApp" | "vAppTemplate", "vm-") => "vm",
        ("vAppTemplate", "vappTemplate-") => "vapptemplate",
        ("catalogItem", "") => "catalogitem",
        ("vdcStorageProfile", "") => "vdcstorageProfile",
        ("org" | "vdc" | "catalog" | "network" | "disk" | "task", "") => collection,
        _ => return None,
    };
    is_uuid(id).then(|| of(kind, id))
}
