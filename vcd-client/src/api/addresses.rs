//! Addresses, as networks and edge gateways take them.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr};
use std::str::FromStr;

use iac_core::{IntoOptional, IntoValue, Value};
use ipnet::IpNet;
use serde::{Deserialize, Serialize};

use super::text::as_text;
use super::{Error, Result};

/// The addresses from one to another, written `192.0.2.10-192.0.2.99`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct IpRange {
    first: IpAddr,
    last: IpAddr,
}

impl IpRange {
    /// The range that includes both ends.
    ///
    /// # Errors
    ///
    /// If it runs backwards, or mixes IPv4 and IPv6.
    pub fn new(first: IpAddr, last: IpAddr) -> Result<Self> {
        if first.is_ipv4() != last.is_ipv4() || first > last {
            return Err(Error::invalid(format!("there is no range from {first} to {last}")));
        }
        Ok(Self { first, last })
    }

    /// The lowest address.
    pub fn first(&self) -> IpAddr {
        self.first
    }

    /// The highest address.
    pub fn last(&self) -> IpAddr {
        self.last
    }

    /// Whether `address` lies in the range.
    pub fn contains(&self, address: IpAddr) -> bool {
        (self.first..=self.last).contains(&address)
    }
}

impl FromStr for IpRange {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        match (first.trim().parse(), last.trim().parse()) {
            (Ok(first), Ok(last)) => Self::new(first, last),
            _ => Err(Error::invalid(format!(
                "{text:?} is not a range such as 192.0.2.10-192.0.2.99"
            ))),
        }
    }
}

impl fmt::Display for IpRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.first, self.last)
    }
}

/// One address, a network or a range: `192.0.2.1`, `192.0.2.0/24` or `192.0.2.10-192.0.2.99`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[non_exhaustive]
pub enum Addresses {
    /// One address.
    One(IpAddr),
    /// A network.
    Network(IpNet),
    /// A range.
    Range(IpRange),
}

impl FromStr for Addresses {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        if text.contains('-') {
            return text.parse().map(Self::Range);
        }
        text.parse().map(Self::One).or_else(|_| text.parse().map(Self::Network)).map_err(|_| {
            Error::invalid(format!(
                "{text:?} is not an address, a network such as 192.0.2.0/24, or a range"
            ))
        })
    }
}

impl fmt::Display for Addresses {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::One(address) => address.fmt(f),
            Self::Network(network) => network.fmt(f),
            Self::Range(range) => range.fmt(f),
        }
    }
}

as_text!(IpRange, Addresses);

/// Lets a typed address, or a reference to one, fill a field of [`Addresses`].
macro_rules! accept {
    ($($from:ty => $variant:ident),*) => {$(
        impl IntoValue<Addresses> for Value<$from> {
            fn into_value(self) -> Value<Addresses> {
                self.map(|given| Addresses::$variant((*given).into()))
            }
        }

        impl IntoOptional<Addresses> for Value<$from> {
            fn into_optional(self) -> Value<Option<Addresses>> {
                self.map(|given| Some(Addresses::$variant((*given).into())))
            }
        }

        impl IntoValue<Addresses> for $from {
            fn into_value(self) -> Value<Addresses> {
                Value::new(Addresses::$variant(self.into()))
            }
        }

        impl IntoOptional<Addresses> for $from {
            fn into_optional(self) -> Value<Option<Addresses>> {
                Value::new(Some(Addresses::$variant(self.into())))
            }
        }
    )*};
}

accept!(IpAddr => One, Ipv4Addr => One, IpNet => Network);
