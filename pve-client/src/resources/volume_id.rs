//! The name of a file or disk on a datastore.

use std::fmt;

use iac_core::backend::FromText;
use iac_core::{Error, Result};
use serde::{Deserialize, Serialize};

/// A file or disk on a datastore, such as `local:import/debian.qcow2`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct VolumeId(String);

impl VolumeId {
    /// The whole id.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The datastore, before the colon.
    pub fn datastore(&self) -> &str {
        self.0.split_once(':').unwrap_or_default().0
    }

    /// The folder that gives a file's content type, such as `iso`.
    pub(crate) fn folder(&self) -> Option<&str> {
        Some(self.0.split_once(':')?.1.split_once('/')?.0)
    }
}

impl TryFrom<String> for VolumeId {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        let is_datastore = |name: &str| {
            name.starts_with(|c: char| c.is_ascii_alphabetic())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        // In a disk's option, a number after the colon would allocate that many GiB.
        let is_name = |name: &str| {
            !name.starts_with('/') && !name.chars().all(|c| c.is_ascii_digit() || c == '.')
        };
        if let Some((datastore, name)) = text.split_once(':')
            && is_datastore(datastore)
            && is_name(name)
            && !text.contains(|c: char| c == ',' || c.is_control())
        {
            return Ok(Self(text));
        }
        Err(Error::new(format!("{text:?} is not a volume id")).with_detail(
            "Write DATASTORE:CONTENT/FILE, such as \"local:import/debian.qcow2\", or pass a \
             DownloadFile's `volume_id()`.",
        ))
    }
}

impl FromText for VolumeId {
    fn from_text(text: &str) -> Result<Self> {
        text.to_owned().try_into()
    }
}

impl fmt::Display for VolumeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_volume_is_accepted() {
        let id = VolumeId::from_text("local:iso/a b.iso").unwrap();
        assert_eq!((id.datastore(), id.folder()), ("local", Some("iso")));
        assert_eq!(VolumeId::from_text("local-lvm:vm-100-disk-0").unwrap().folder(), None);
        let others = ["", "a.iso", "local:", "local:32", "/dev/sda", "https://a/b", "a:b,ssd=1"];
        for text in others {
            assert!(VolumeId::from_text(text).is_err(), "{text}");
        }
    }
}
