//! Address arithmetic, with the answers of Terraform's functions of the same names.
//!
//! A network is text or any of `ipnet`'s types, and its host bits are ignored. The answer is of
//! the same family. A number is of any integer type.
//!
//! ```
//! use iac_core::cidr::{cidrhost, cidrsubnet};
//!
//! let network: ipnet::Ipv4Net = "172.30.20.0/22".parse()?;
//! assert_eq!(cidrhost(network, 10)?.to_string(), "172.30.20.10");
//! assert_eq!(cidrhost("172.30.20.0/22", -2)?.to_string(), "172.30.23.254");
//! assert_eq!(cidrsubnet(network, 2, 3)?.to_string(), "172.30.23.0/24");
//! # Ok::<(), iac_core::Error>(())
//! ```

mod network;

use std::fmt::Display;
use std::net::IpAddr;

use ipnet::IpNet;
pub use network::Network;

use crate::{Error, Result};

/// The address numbered `host` in `network`. A negative number counts from the end: -1 is the last.
///
/// # Errors
///
/// Fails if text is not a network, or if the network is too small to have that address.
pub fn cidrhost<N: Network>(
    network: N,
    host: impl TryInto<i128> + Display + Copy,
) -> Result<N::Address> {
    let block = Block::of(network.parsed()?);
    let last = block.last_offset();
    let offset = host.try_into().ok().and_then(|host| match host.unsigned_abs() {
        from_end if host < 0 => last.checked_sub(from_end - 1),
        offset => (offset <= last).then_some(offset),
    });
    let lacking = || format!("{} has no host {host}: its hosts are 0 to {last}", block.network);
    Ok(N::address(block.network, block.first | offset.ok_or_else(lacking)?))
}

/// The subnet numbered `index` among those whose prefix is `new_bits` longer than `network`'s.
///
/// # Errors
///
/// Fails if the prefix cannot grow by so much, or if there are not so many subnets.
pub fn cidrsubnet<N: Network>(
    network: N,
    new_bits: u8,
    index: impl TryInto<u128> + Display + Copy,
) -> Result<N::Subnet> {
    let block = Block::of(network.parsed()?);
    let host_bits = block.host_bits_after(new_bits)?;
    let Some(index) = index.try_into().ok().filter(|index| *index <= ones(new_bits)) else {
        return Err(Error::new(format!(
            "{} has no subnet {index}: with {new_bits} more bits they are 0 to {}",
            block.network,
            ones(new_bits)
        )));
    };
    let first = block.first | index.checked_shl(host_bits.into()).unwrap_or(0);
    Ok(N::subnet(block.network, first, block.network.prefix_len() + new_bits))
}

/// Consecutive subnets of `network`, each with a prefix longer by the next of `new_bits`.
///
/// # Errors
///
/// Fails if they do not all fit.
pub fn cidrsubnets<N: Network>(
    network: N,
    new_bits: impl IntoIterator<Item = u8>,
) -> Result<Vec<N::Subnet>> {
    let block = Block::of(network.parsed()?);
    let mut free = Some(0u128);
    let allot = |new_bits: u8| {
        let (size, length) =
            (ones(block.host_bits_after(new_bits)?), block.network.prefix_len() + new_bits);
        let offset = free
            .and_then(|free| Some(free.checked_add(size)? & !size))
            .filter(|offset| *offset <= block.last_offset())
            .ok_or_else(|| format!("{} has no room left for a /{length}", block.network))?;
        free = (offset | size).checked_add(1);
        Ok(N::subnet(block.network, block.first | offset, length))
    };
    new_bits.into_iter().map(allot).collect()
}

struct Block {
    network: IpNet,
    first: u128,
    host_bits: u8,
}

impl Block {
    fn of(network: IpNet) -> Self {
        let first = match network.network() {
            IpAddr::V4(address) => address.to_bits().into(),
            IpAddr::V6(address) => address.to_bits(),
        };
        Self { network, first, host_bits: network.max_prefix_len() - network.prefix_len() }
    }

    fn last_offset(&self) -> u128 {
        ones(self.host_bits)
    }

    fn host_bits_after(&self, new_bits: u8) -> Result<u8> {
        self.host_bits.checked_sub(new_bits).ok_or_else(|| {
            let (network, room) = (self.network, self.host_bits);
            Error::new(format!("the prefix of {network} can grow by {room} bits, not {new_bits}"))
        })
    }
}

fn ones(count: u8) -> u128 {
    1u128.checked_shl(count.into()).map_or(u128::MAX, |power| power - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn net(text: &str) -> IpNet {
        text.parse().unwrap()
    }

    #[test]
    fn hosts_reach_both_ends_and_no_further() {
        let host =
            |network, number: i128| cidrhost(net(network), number).map(|host| host.to_string());
        assert_eq!(host("10.0.0.77/24", 255).unwrap(), "10.0.0.255");
        assert_eq!(host("10.0.0.77/24", -256).unwrap(), "10.0.0.0");
        assert_eq!(host("10.0.0.7/32", 0).unwrap(), "10.0.0.7");
        assert_eq!(host("::/0", i128::MIN).unwrap(), "8000::");
        assert!(host("10.0.0.0/24", -257).is_err());
        assert_eq!(
            host("10.0.0.0/24", 256).unwrap_err().to_string(),
            "10.0.0.0/24 has no host 256: its hosts are 0 to 255"
        );
    }

    #[test]
    fn subnets_reach_the_longest_prefix_and_no_further() {
        assert_eq!(cidrsubnet(net("10.0.0.0/24"), 8, 255), Ok(net("10.0.0.255/32")));
        assert_eq!(cidrsubnet(net("::/0"), 0, 0), Ok(net("::/0")));
        assert_eq!(cidrsubnet(net("::/0"), 128, 1), Ok(net("::1/128")));
        assert!(cidrsubnet(net("10.0.0.0/24"), 9, 0).is_err());
        assert!(cidrsubnet(net("10.0.0.0/24"), 2, 4).is_err());
        assert!(cidrsubnet(net("::/64"), 255, 0).is_err());
    }

    #[test]
    fn text_references_and_any_integer_will_do() {
        let (text, typed) = ("10.0.0.0/24".to_owned(), "10.0.0.0/24".parse::<ipnet::Ipv4Net>());
        assert_eq!(cidrhost(&text, 7usize), Ok(IpAddr::from([10, 0, 0, 7])));
        assert_eq!(cidrhost(typed.unwrap(), 7u8).unwrap().octets(), [10, 0, 0, 7]);
        assert_eq!(cidrsubnet("fd00::/48", 16, 2u32), Ok(net("fd00:0:0:2::/64")));
        assert!(cidrsubnet(text, 1, -1).unwrap_err().to_string().contains("no subnet -1"));
        assert!(cidrhost("10.0.0.0", 1).unwrap_err().to_string().contains("prefix length"));
    }

    #[test]
    fn consecutive_subnets_are_aligned() {
        let expected = ["10.1.0.0/20", "10.1.16.0/24", "10.1.32.0/20"].map(net);
        assert_eq!(cidrsubnets(net("10.1.0.0/16"), [4, 8, 4]).unwrap(), expected);
        assert!(cidrsubnets(net("10.1.0.0/16"), [1, 1, 8]).is_err());
        assert!(cidrsubnets(net("::/0"), [1, 1, 128]).is_err());
    }
}
