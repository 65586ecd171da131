//! What a download is called on the datastore, and which content type that name allows.

use iac_core::{Error, Result};
use percent_encoding::percent_decode_str;
use url::Url;

use crate::resources::choice::choice;

const LONGEST_NAME: usize = 255;

choice! {
    /// What a file is for. It decides the folder, and the endings that Proxmox accepts.
    ContentType, "a content type that the API can write" {
        /// A disk image to import: `.qcow2`, `.raw`, `.vmdk` or `.ova`.
        Import = "import",
        /// A CD image: `.iso` or `.img`.
        Iso = "iso",
        /// A container template: `.tar`, also with `.gz`, `.xz`, `.zst` or `.bz2`.
        Vztmpl = "vztmpl",
    }
}

choice! {
    /// How a download is packed.
    Decompression, "a compression that Proxmox can unpack" {
        /// gzip.
        Gz = "gz",
        /// LZO.
        Lzo = "lzo",
        /// Zstandard.
        Zst = "zst",
        /// bzip2.
        Bz2 = "bz2",
    }
}

impl ContentType {
    fn endings(self) -> &'static [&'static str] {
        match self {
            Self::Import => &[".qcow2", ".raw", ".vmdk", ".ova"],
            Self::Iso => &[".iso", ".img"],
            Self::Vztmpl => &[".tar", ".tar.gz", ".tar.xz", ".tar.zst", ".tar.bz2"],
        }
    }

    fn accepts(self, name: &str) -> bool {
        let name = if self == Self::Import { name.to_owned() } else { name.to_ascii_lowercase() };
        self.endings().iter().any(|ending| name.strip_suffix(ending).is_some_and(|s| !s.is_empty()))
    }
}

pub(super) fn parse_url(text: &str) -> Result<Url> {
    let has_scheme = text.starts_with("https://") || text.starts_with("http://");
    let is_one_word = !text.contains(|c: char| c.is_whitespace() || c.is_control());
    // The URL is left out of the message, since it may hold a password.
    Url::parse(text).ok().filter(|_| has_scheme && is_one_word).ok_or_else(|| {
        Error::new("this is not a URL that a node can download")
            .with_detail("It must start with https:// or http://, and spell a space as %20.")
    })
}

pub(super) fn in_url(url: &Url) -> String {
    let last = url.path().rsplit('/').next().unwrap_or_default();
    percent_decode_str(last).decode_utf8_lossy().into_owned()
}

/// The last part of the URL's path, as Proxmox would save it.
pub(super) fn from_url(url: &Url, decompression: Option<Decompression>) -> Result<String> {
    let name = as_saved(&in_url(url));
    let unpacked = decompression.and_then(|packing| name.strip_suffix(&format!(".{packing}")));
    match unpacked.unwrap_or(&name) {
        "" => {
            Err(Error::new("the URL does not end in a file name").with_detail("Set `file_name`."))
        }
        name => Ok(name.to_owned()),
    }
}

pub(crate) fn as_saved(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && !"_.-".contains(c), "_")
}

/// The content type of a file called `name`, if Proxmox accepts the two together.
pub(crate) fn content_type(name: &str, declared: Option<ContentType>) -> Result<ContentType> {
    let saved = as_saved(name.rsplit(['/', '\\']).next().unwrap_or(name));
    if saved != name {
        return Err(Error::new(format!("Proxmox would not keep the name {name:?}")).with_detail(
            format!("Use only letters, digits, `_`, `.` and `-`: write file_name {saved:?}."),
        ));
    }
    if name.len() > LONGEST_NAME {
        return Err(format!("the file name is longer than {LONGEST_NAME} characters").into());
    }
    let fitting = ContentType::ALL.iter().copied().find(|content| content.accepts(name));
    match (declared, fitting) {
        (None, Some(fitting)) => Ok(fitting),
        (Some(declared), _) if declared.accepts(name) => Ok(declared),
        _ => {
            let summary = match declared {
                Some(it) => {
                    format!("`{it}` content must end in {}, and {name:?} does not", any_of(it))
                }
                None => format!("no content type takes a file called {name:?}"),
            };
            Err(Error::new(summary).with_detail(advice(name, declared, fitting)))
        }
    }
}

/// As [`content_type`], but the `present` file keeps its name: one copied in by hand may have any.
pub(crate) fn content_type_beside(
    present: Option<(&str, ContentType)>,
    name: &str,
    declared: Option<ContentType>,
) -> Result<ContentType> {
    match present {
        Some((same, content)) if same == name && declared.is_none_or(|it| it == content) => {
            Ok(content)
        }
        _ => content_type(name, declared),
    }
}

fn any_of(content: ContentType) -> String {
    content.endings().join(" or ")
}

fn advice(name: &str, declared: Option<ContentType>, fitting: Option<ContentType>) -> String {
    let (stem, ending) = name.rsplit_once('.').unwrap_or((name, ""));
    let ending = ending.to_ascii_lowercase();
    match (ending.as_str(), fitting) {
        ("img", _) if declared == Some(ContentType::Import) => format!(
            "The ending declares the format. Cloud images named .img are usually qcow2, as \
             Ubuntu's are: write file_name \"{}.qcow2\" (or .raw for a raw disk).",
            stem.strip_suffix(".qcow2").unwrap_or(stem)
        ),
        (_, Some(other)) => format!("Write content_type \"{other}\", or another file_name."),
        ("xz" | "zip" | "7z", _) => {
            format!("Proxmox cannot unpack .{ending}. Use the URL of an unpacked file.")
        }
        (packed, _) if Decompression::parse(packed).is_some() => format!(
            "For `iso` content, set the decompression to \"{packed}\". Proxmox unpacks nothing else."
        ),
        _ => format!(
            "Set a file_name that ends in {} for a disk image, or {} for a CD image.",
            any_of(ContentType::Import),
            any_of(ContentType::Iso)
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_is_the_one_that_proxmox_saves() {
        let name = |url, packing| from_url(&parse_url(url).unwrap(), packing).ok();
        assert_eq!(name("https://a/b/c%20d+e.iso?x=/y#z", None).unwrap(), "c_d_e.iso");
        assert_eq!(name("https://a/b.img.gz", Some(Decompression::Gz)).unwrap(), "b.img");
        assert_eq!(name("https://a/b/", None), None);
    }

    #[test]
    fn the_ending_decides() {
        assert_eq!(content_type("a.qcow2", None).unwrap(), ContentType::Import);
        assert_eq!(content_type("a.qcow2.IMG", None).unwrap(), ContentType::Iso);
        assert_eq!(content_type("a.tar.zst", None).unwrap(), ContentType::Vztmpl);
        let says = |name, declared| content_type(name, declared).unwrap_err().to_string();
        assert!(says("a.img", Some(ContentType::Import)).contains("file_name \"a.qcow2\""));
        assert!(says("a.qcow2", Some(ContentType::Iso)).contains("content_type \"import\""));
        assert!(says("a.QCOW2", None).contains("Set a file_name"));
        assert!(says("a.raw.xz", None).contains("cannot unpack .xz"));
        assert!(says("../a b.iso", None).contains("file_name \"a_b.iso\""));
    }
}
