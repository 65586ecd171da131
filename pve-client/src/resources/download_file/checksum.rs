//! Checksums, as people copy them.

use iac_core::backend::FromText;
use iac_core::{Error, Result};

use crate::resources::choice::choice;

choice! {
    /// The hash function of a checksum.
    ChecksumAlgorithm, "a checksum algorithm" {
        /// MD5.
        Md5 = "md5",
        /// SHA-1.
        Sha1 = "sha1",
        /// SHA-224.
        Sha224 = "sha224",
        /// SHA-256.
        Sha256 = "sha256",
        /// SHA-384.
        Sha384 = "sha384",
        /// SHA-512.
        Sha512 = "sha512",
    }
}

impl ChecksumAlgorithm {
    fn digits(self) -> usize {
        match self {
            Self::Md5 => 32,
            Self::Sha1 => 40,
            Self::Sha224 => 56,
            Self::Sha256 => 64,
            Self::Sha384 => 96,
            Self::Sha512 => 128,
        }
    }
}

/// The algorithm, and the digest in bare lower-case hex.
pub(crate) fn parse(
    text: &str,
    declared: Option<ChecksumAlgorithm>,
) -> Result<(ChecksumAlgorithm, String)> {
    let (prefix, hex) = match text.trim().split_once(':') {
        Some((prefix, hex)) => (Some(ChecksumAlgorithm::from_text(prefix)?), hex.trim()),
        None => (None, text.trim()),
    };
    if let Some(other) = hex.chars().find(|c| !c.is_ascii_hexdigit()) {
        return Err(Error::new(format!("the checksum holds {other:?}, which is not a hex digit"))
            .with_detail("Write the digest alone, without a file name."));
    }
    let digits = hex.len();
    let fitting = ChecksumAlgorithm::ALL.iter().copied().find(|it| it.digits() == digits);
    let algorithm = match (prefix, declared) {
        (Some(prefix), Some(declared)) if prefix != declared => {
            let conflict = format!("the checksum says {prefix}, and its algorithm says {declared}");
            return Err(Error::new(conflict).with_detail("Leave one of the two out."));
        }
        _ => prefix.or(declared).or(fitting).ok_or_else(|| {
            Error::new(format!("no algorithm has a checksum of {digits} hex digits"))
                .with_detail("Copy the whole digest: sha256 has 64 digits, and sha512 has 128.")
        })?,
    };
    if fitting != Some(algorithm) {
        let expected = algorithm.digits();
        let advice = match fitting {
            Some(other) => format!("If it is a whole {other} digest, write \"{other}\" instead."),
            None => "Copy the whole digest.".to_owned(),
        };
        let summary = format!("a {algorithm} checksum has {expected} hex digits, not {digits}");
        return Err(Error::new(summary).with_detail(advice));
    }
    Ok((algorithm, hex.to_ascii_lowercase()))
}

#[cfg(test)]
mod tests {
    use super::ChecksumAlgorithm::{Md5, Sha256, Sha512};
    use super::*;

    #[test]
    fn every_spelling_gives_the_same() {
        let hex = "aB".repeat(32);
        let expected = (Sha256, "ab".repeat(32));
        for text in [hex.clone(), format!("sha256:{hex}"), format!(" SHA256: {hex}\n")] {
            assert_eq!(parse(&text, None).unwrap(), expected);
            assert_eq!(parse(&text, Some(Sha256)).unwrap(), expected);
        }
    }

    #[test]
    fn mistakes_say_what_to_write() {
        let says = |text: &str, declared| parse(text, declared).unwrap_err().to_string();
        let hex = "a".repeat(64);
        assert!(says(&hex, Some(Sha512)).contains("write \"sha256\" instead"));
        assert!(says(&hex[1..], Some(Sha256)).contains("64 hex digits, not 63"));
        assert!(says(&hex[1..], None).contains("Copy the whole digest"));
        assert!(says(&format!("sha256:{hex}"), Some(Md5)).contains("Leave one"));
        assert!(says(&format!("{hex}  a.iso"), None).contains("without a file name"));
        assert!(says(&format!("sha265:{hex}"), None).contains("Did you mean \"sha256\""));
    }
}
