//! What the functions take as a network, and the types that they answer with.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{IpNet, Ipv4Net, Ipv6Net};

use crate::Result;
use crate::value::FromText;

/// [`IpNet`], [`Ipv4Net`], [`Ipv6Net`] or text such as `"10.0.0.0/24"`, or a reference to one.
pub trait Network: Family<Self::Address, Self::Subnet> {
    /// An address of this network's family.
    type Address;
    /// A network of this network's family.
    type Subnet;
}

/// Out of reach of other crates, which seals [`Network`].
pub trait Family<Address, Subnet> {
    fn parsed(&self) -> Result<IpNet>;
    /// The address `bits`, in the family of `like`.
    fn address(like: IpNet, bits: u128) -> Address;
    /// The network at `bits`, in the family of `like`, which has room for `length`.
    fn subnet(like: IpNet, bits: u128, length: u8) -> Subnet;
}

macro_rules! one_family {
    ($network:ty, $address:ty, $bits:ty) => {
        impl Network for $network {
            type Address = $address;
            type Subnet = Self;
        }

        impl Family<$address, Self> for $network {
            fn parsed(&self) -> Result<IpNet> {
                Ok((*self).into())
            }

            fn address(_: IpNet, bits: u128) -> $address {
                (bits as $bits).into()
            }

            fn subnet(like: IpNet, bits: u128, length: u8) -> Self {
                Self::new(Self::address(like, bits), length).unwrap_or_default()
            }
        }
    };
}

one_family!(Ipv4Net, Ipv4Addr, u32);
one_family!(Ipv6Net, Ipv6Addr, u128);

macro_rules! either_family {
    ($network:ty, $parse:expr) => {
        impl Network for $network {
            type Address = IpAddr;
            type Subnet = IpNet;
        }

        impl Family<IpAddr, IpNet> for $network {
            fn parsed(&self) -> Result<IpNet> {
                $parse(self)
            }

            fn address(like: IpNet, bits: u128) -> IpAddr {
                match like {
                    IpNet::V4(_) => Ipv4Net::address(like, bits).into(),
                    IpNet::V6(_) => Ipv6Net::address(like, bits).into(),
                }
            }

            fn subnet(like: IpNet, bits: u128, length: u8) -> IpNet {
                IpNet::new(Self::address(like, bits), length).unwrap_or(like)
            }
        }
    };
}

either_family!(IpNet, |network: &IpNet| Ok(*network));
either_family!(str, IpNet::from_text);
either_family!(String, IpNet::from_text);

impl<N: Network + ?Sized> Network for &N {
    type Address = N::Address;
    type Subnet = N::Subnet;
}

impl<N: Network + ?Sized> Family<N::Address, N::Subnet> for &N {
    fn parsed(&self) -> Result<IpNet> {
        N::parsed(self)
    }

    fn address(like: IpNet, bits: u128) -> N::Address {
        N::address(like, bits)
    }

    fn subnet(like: IpNet, bits: u128, length: u8) -> N::Subnet {
        N::subnet(like, bits, length)
    }
}
