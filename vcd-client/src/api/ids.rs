//! One type for each kind of id, so that one cannot stand in for another.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::text::as_text;
use super::xml::Element;
use super::{Error, Result};

const UUID_LENGTH: usize = 36;

/// An object's id together with its name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Named<Id> {
    /// Its id.
    pub id: Id,
    /// Its name, or the empty text where the server gave none.
    #[serde(default, deserialize_with = "super::json::or_default")]
    pub name: String,
}

pub(super) trait Id: Sized {
    /// The id whose UUID ends `text`, which the server says is a URN or an href of this kind.
    fn at_end_of(text: &str) -> Option<Self>;

    fn of(element: &Element) -> Result<Self> {
        let texts = ["id", "href"].into_iter().filter_map(|name| element.attribute(name));
        texts.filter_map(Self::at_end_of).next().ok_or_else(|| element.malformed("href"))
    }

    fn named(element: &Element) -> Result<Named<Self>> {
        Ok(Named { id: Self::of(element)?, name: element.string("name") })
    }
}

/// What comes before the UUID that ends `text`, and that UUID.
fn split(text: &str) -> Option<(&str, String)> {
    let text = text.trim().trim_end_matches('/');
    let (before, uuid) = text.split_at_checked(text.len().checked_sub(UUID_LENGTH)?)?;
    let fits = |(index, byte): (usize, u8)| match index {
        8 | 13 | 18 | 23 => byte == b'-',
        _ => byte.is_ascii_hexdigit(),
    };
    uuid.bytes().enumerate().all(fits).then(|| (before, uuid.to_ascii_lowercase()))
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident: $what:literal, $urn:literal, $path:literal;)*) => {$(
        $(#[$doc])*
        ///
        /// It is read from a URN, an href or a bare UUID.
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String", into = "String")]
        pub struct $name(String);

        impl $name {
            /// The UUID alone.
            pub fn uuid(&self) -> &str {
                &self.0
            }
        }

        impl Id for $name {
            fn at_end_of(text: &str) -> Option<Self> {
                split(text).map(|(_, uuid)| Self(uuid))
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                let fits = |before: &str| {
                    before.is_empty() || before.eq_ignore_ascii_case($urn) || before.ends_with($path)
                };
                let found = split(text).filter(|(before, _)| fits(before));
                found.map(|(_, uuid)| Self(uuid)).ok_or_else(|| {
                    Error::invalid(format!("{text:?} is not the id of {}: {}UUID", $what, $urn))
                })
            }
        }

        as_text!($name);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}{}", $urn, self.0)
            }
        }
    )*};
}

ids! {
    /// The id of an organization.
    OrgId: "an organization", "urn:vcloud:org:", "/org/";
    /// The id of a virtual data center.
    VdcId: "a VDC", "urn:vcloud:vdc:", "/vdc/";
    /// The id of a catalog.
    CatalogId: "a catalog", "urn:vcloud:catalog:", "/catalog/";
    /// The id of a vApp template.
    TemplateId: "a vApp template", "urn:vcloud:vapptemplate:", "/vappTemplate-";
    /// The id of a vApp.
    VappId: "a vApp", "urn:vcloud:vapp:", "/vapp-";
    /// The id of a VM.
    VmId: "a VM", "urn:vcloud:vm:", "/vm-";
    /// The id of an independent disk.
    DiskId: "an independent disk", "urn:vcloud:disk:", "/disk/";
    /// The id of an organization's network.
    NetworkId: "a network", "urn:vcloud:network:", "/network/";
    /// The id of a storage profile.
    StorageProfileId: "a storage profile", "urn:vcloud:vdcstorageProfile:", "/vdcStorageProfile/";
    /// The id of a VM sizing policy.
    SizingPolicyId: "a sizing policy", "urn:vcloud:vdcComputePolicy:", "/urn:vcloud:vdcComputePolicy:";
    /// The id of an edge gateway.
    EdgeGatewayId: "an edge gateway", "urn:vcloud:gateway:", "/urn:vcloud:gateway:";
    /// The id of an IP set, or of another firewall group.
    IpSetId: "an IP set", "urn:vcloud:firewallGroup:", "/urn:vcloud:firewallGroup:";
    /// The id of an application port profile.
    PortProfileId: "a port profile", "urn:vcloud:applicationPortProfile:", "/urn:vcloud:applicationPortProfile:";
    /// The id of a NAT rule.
    NatRuleId: "a NAT rule", "", "/nat/rules/";
    /// The id of a task.
    TaskId: "a task", "urn:vcloud:task:", "/task/";
}

#[cfg(test)]
mod tests {
    use super::*;

    const UUID: &str = "0b1c2d3e-0000-4000-8000-00000000000a";

    #[test]
    fn every_spelling_is_one_id() {
        let urn = format!("urn:vcloud:vapptemplate:{UUID}");
        let href = format!("https://vcd.example.com/api/vAppTemplate/vappTemplate-{UUID}/");
        for text in [UUID, &urn, &urn.to_uppercase(), &href] {
            assert_eq!(text.parse::<TemplateId>().unwrap().to_string(), urn);
        }
    }

    #[test]
    fn other_kinds_and_other_text_are_refused() {
        let catalog = format!("urn:vcloud:catalog:{UUID}");
        for text in [&catalog, "", "alma-9", &"é".repeat(19), &format!("../{UUID}")] {
            let error = text.parse::<TemplateId>().unwrap_err().to_string();
            assert!(error.contains("is not the id of a vApp template"), "{error}");
        }
    }
}
