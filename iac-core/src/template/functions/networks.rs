//! Functions on addresses.

use std::net::IpAddr;

use ipnet::IpNet;

use super::{Args, Function, MANY, Outcome, as_whole, flag, list, text};
use crate::cidr;
use crate::inputs::hcl::operators;
use crate::inputs::node::Node;

pub(super) const FUNCTIONS: &[Function] = &[
    ("cidrcontains", 2..=2, cidrcontains),
    ("cidrhost", 2..=2, |args| {
        shown(cidr::cidrhost(args.get(0, as_network)?, args.get(1, as_whole::<i128>)?))
    }),
    ("cidrnetmask", 1..=1, cidrnetmask),
    ("cidrsubnet", 3..=3, cidrsubnet),
    ("cidrsubnets", 1..=MANY, cidrsubnets),
];

fn as_network(value: &Node) -> Outcome<IpNet> {
    let text = operators::text(value)?;
    // Terraform reads `010.0.0.0` in decimal.
    let unpadded =
        |part: &str| part.parse::<u8>().map_or_else(|_| part.to_owned(), |byte| byte.to_string());
    let (address, length) = text.split_once('/').unwrap_or((&text, ""));
    let network =
        format!("{}/{length}", Vec::from_iter(address.split('.').map(unpadded)).join(".")).parse();
    network.map_err(|_| "expected an address with a prefix length, such as 192.0.2.0/24".to_owned())
}

fn shown(answer: crate::Result<impl ToString>) -> Outcome {
    answer.map(|answer| text(answer.to_string())).map_err(|error| error.to_string())
}

fn cidrcontains(args: Args<'_>) -> Outcome {
    let outer = args.get(0, as_network)?;
    let inner =
        args.text(1)?.parse::<IpAddr>().map(IpNet::from).or_else(|_| args.get(1, as_network))?;
    if outer.max_prefix_len() != inner.max_prefix_len() {
        return Err("one address is IPv4 and the other IPv6".to_owned());
    }
    Ok(flag(outer.contains(&inner)))
}

fn cidrnetmask(args: Args<'_>) -> Outcome {
    match args.get(0, as_network)? {
        IpNet::V4(network) => Ok(text(network.netmask().to_string())),
        IpNet::V6(_) => Err("an IPv6 network has no netmask".to_owned()),
    }
}

fn cidrsubnet(args: Args<'_>) -> Outcome {
    shown(cidr::cidrsubnet(
        args.get(0, as_network)?,
        args.get(1, as_whole)?,
        args.get(2, as_whole::<u128>)?,
    ))
}

fn cidrsubnets(args: Args<'_>) -> Outcome {
    let subnets = cidr::cidrsubnets(args.get(0, as_network)?, args.each(1, as_whole)?);
    list(subnets.map_err(|error| error.to_string())?.iter().map(|subnet| text(subnet.to_string())))
}
