//! The checks that all kinds of interface share.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::sync::Arc;

use iac_core::Planned::{self, Known};
use iac_core::backend::Review;
use iac_core::text::choices;
use iac_core::{Error, Field, FieldPath, Result};
use ipnet::{Ipv4Net, Ipv6Net};

use crate::Connection;
use crate::api::network::{self, NodeNetwork};
use crate::resources::network::place::Place;
use crate::resources::network::plugged;
use crate::resources::network::staged::{Marked, Staged, check_place};
use crate::resources::require_node;

/// The kernel's limit.
const LONGEST_NAME: usize = 15;
const MTUS: std::ops::RangeInclusive<u16> = 1280..=65520;

type Input<'a, R, T> = (&'a Planned<T>, Field<R, T>);

pub(super) struct Common<'a, R> {
    pub node: Input<'a, R, String>,
    pub name: Input<'a, R, String>,
    pub address: Input<'a, R, Ipv4Net>,
    pub gateway: Input<'a, R, Ipv4Addr>,
    pub address6: Input<'a, R, Ipv6Net>,
    pub gateway6: Input<'a, R, Ipv6Addr>,
    pub mtu: Input<'a, R, u16>,
    pub autostart: Input<'a, R, bool>,
    pub comment: Input<'a, R, String>,
}

pub(super) trait Interface: Staged + Marked {
    fn common(planned: &Self::Planned) -> Common<'_, Self>;
}

pub(super) fn require_name(name: &str) -> Result<()> {
    let (stem, number) = name.split_once('.').unwrap_or((name, "1"));
    let is_sound = (2..=LONGEST_NAME).contains(&name.len())
        && stem.len() >= 2
        && stem.starts_with(|c: char| c.is_ascii_alphabetic())
        && stem.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && is_number(number);
    if is_sound {
        return Ok(());
    }
    Err(Error::new(format!("{name:?} is not a name for an interface")).with_detail(format!(
        "Write 2 to {LONGEST_NAME} letters, digits and underscores, starting with a letter."
    )))
}

pub(super) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_digit())
}

pub(super) fn validate<R: Interface>(planned: &R::Planned, review: &mut Review<'_, R>) {
    let Common { node, name, address, gateway, address6, gateway6, mtu, autostart, comment } =
        R::common(planned);
    let is_new = review.prior().is_none();
    if let Some(Err(error)) = name.0.known().filter(|_| is_new).map(|name| require_name(name)) {
        review.error(name.1, error);
    }
    if is_new && autostart.0.is_unset() {
        review.set(autostart.1, true);
    }
    if let Some(size) = mtu.0.known().filter(|size| !MTUS.contains(size)) {
        review.error(mtu.1, format!("{size} is no MTU; Proxmox takes 1280 to 65520"));
    }
    if let Known(text) = comment.0 {
        let text = text.lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
        match text.trim_end() {
            text if text.contains(|c: char| c.is_control() && !"\n\t".contains(c))
                || text == "0" =>
            {
                review.error(comment.1, format!("Proxmox cannot keep the comment {text:?}"));
            }
            text => review.set(comment.1, text.to_owned()),
        }
    }
    let prefixes = [
        (FieldPath::from(address.1), address.0.known().map(Ipv4Net::prefix_len)),
        (address6.1.into(), address6.0.known().map(Ipv6Net::prefix_len)),
    ];
    for (field, length) in prefixes {
        if let Some(length @ ..8) = length {
            review.error(field, format!("Proxmox takes no prefix as short as /{length}"));
        }
    }
    let gateways = [
        (FieldPath::from(gateway.1), gateway.0.is_unset(), address.0.is_unset(), "IPv4"),
        (gateway6.1.into(), gateway6.0.is_unset(), address6.0.is_unset(), "IPv6"),
    ];
    for (field, _, lacks_address, family) in gateways.into_iter().filter(|(_, unset, ..)| !unset) {
        if lacks_address && is_new {
            review.error(field.clone(), format!("a gateway needs an {family} address beside it"));
        }
        if let Known(node) = node.0 {
            review.claim(field, format!("the default {family} gateway of {node}"));
        }
    }
}

/// Claims the ports of a bridge or the members of a bond.
pub(super) fn validate_members<R>(
    node: &Planned<String>,
    members: &Planned<Vec<String>>,
    field: Field<R, Vec<String>>,
    review: &mut Review<'_, R>,
) {
    for member in members.known().into_iter().flatten() {
        match (require_name(member), node) {
            (Err(error), _) => review.error(field.clone(), error),
            (Ok(()), Known(node)) => {
                review.claim(field.clone(), format!("the port {member} of {node}"))
            }
            (Ok(()), _) => {}
        }
    }
}

/// A declared interface's node.
pub(super) struct Site<'a> {
    api: &'a Connection,
    pub node: &'a str,
    pub name: &'a str,
    network: Arc<NodeNetwork>,
}

/// Does the checks that all interfaces share. `None` if there is nothing more to check.
pub(super) async fn site<'a, R: Interface>(
    planned: &'a R::Planned,
    review: &mut Review<'_, R>,
    api: &'a Connection,
) -> Result<Option<Site<'a>>> {
    let common = R::common(planned);
    let (Known(node), Known(name)) = (common.node.0, common.name.0) else { return Ok(None) };
    api.staging.declared().interfaces.insert((node.clone(), name.clone()));
    if let Err(error) = require_node(api, node).await {
        review.error(common.node.1, error);
        return Ok(None);
    }
    let place = Place::Interface { node: node.clone(), name: name.clone() };
    check_place(&place, common.name.1, review, api).await?;
    if review.prior().is_some() && review.changes().is_empty() {
        return Ok(None);
    }
    let site = Site { api, node, name, network: api.node_network(node).await? };
    let own = site.network.interface(name).filter(|_| review.prior().is_some());
    if let Some(own) = own {
        refuse_lost_lines(planned, own, review);
        let comment = FieldPath::from(common.comment.1);
        let change = review.changes().into_iter().find(|it| *it.path() != comment);
        if let Some((change, warning)) = change.zip(route_warning(&site.network, node, name)) {
            review.warn(change.path().clone(), warning);
        }
    }
    for (method, field, lacks_address) in [
        ("method", FieldPath::from(common.address.1), common.address.0.is_unset()),
        ("method6", common.address6.1.into(), common.address6.0.is_unset()),
    ] {
        if let Some(method @ ("dhcp" | "auto")) = own.and_then(|it| it.settings.get(method))
            && lacks_address
        {
            let problem = format!(
                "it gets its address by {method}, which any edit through the API turns off"
            );
            review.error(field, Error::new(problem).with_detail("Give it a fixed address."));
        }
    }
    for (key, field, is_unset) in [
        ("gateway", FieldPath::from(common.gateway.1), common.gateway.0.is_unset()),
        ("gateway6", common.gateway6.1.into(), common.gateway6.0.is_unset()),
    ] {
        if !is_unset {
            site.require_free(
                "the default gateway",
                |it| it.settings.get(key).is_some(),
                field,
                review,
            );
        }
    }
    Ok(Some(site))
}

impl Site<'_> {
    /// Whether the node has the interface `name`, of one of `kinds`, or will have it from this stack.
    pub(super) fn require(&self, name: &str, kinds: &[&str]) -> Result<()> {
        if self.api.staging.declared().interfaces.contains(&(self.node.into(), name.into())) {
            return Ok(());
        }
        let is_named = |it: &&network::Interface| {
            it.name == name || it.other_names.iter().any(|it| it == name)
        };
        let usable = self.network.interfaces.iter().filter(|it| kinds.contains(&it.kind.as_str()));
        let problem = match self.network.interfaces.iter().find(is_named) {
            Some(found) if kinds.contains(&found.kind.as_str()) => return Ok(()),
            Some(found) => {
                format!("{name:?} is of the type {:?}, which will not do here", found.kind)
            }
            None => format!("the node {} has no interface {name:?}", self.node),
        };
        Err(Error::new(problem).with_detail(choices(name, usable.map(|it| it.name.as_str()))))
    }

    pub(super) fn require_members<R>(
        &self,
        members: &Planned<Vec<String>>,
        kinds: &[&str],
        field: Field<R, Vec<String>>,
        review: &mut Review<'_, R>,
    ) {
        let own = self.network.interface(self.name);
        for member in members.known().into_iter().flatten() {
            if own.is_some_and(|own| own.members().any(|it| it == member)) {
                continue;
            }
            // A bridge's port `eno1.10` needs no interface of its own.
            let tagged = member.split_once('.').filter(|_| kinds.contains(&"vlan"));
            if let Err(error) = self.require(tagged.map_or(member, |(parent, _)| parent), kinds) {
                review.error(field.clone(), error);
            }
            let holds = |it: &network::Interface| it.members().any(|it| it == member);
            self.require_free(&format!("{member:?}"), holds, field.clone().into(), review);
        }
    }

    /// An interface of this stack may be about to let go. Any other will not.
    fn require_free<R>(
        &self,
        what: &str,
        holds: impl Fn(&network::Interface) -> bool,
        field: FieldPath,
        review: &mut Review<'_, R>,
    ) {
        let mut others = self.network.interfaces.iter().filter(|it| it.name != self.name);
        let Some(holder) = others.find(|it| holds(it)) else { return };
        let problem = format!("{what} belongs to {:?}", holder.name);
        match is_managed(self.node, &holder.name, self.api) {
            true => review.warn(field, format!("{problem}, which has to give it up first")),
            false => review.error(field, problem),
        }
    }
}

fn is_managed(node: &str, name: &str, api: &Connection) -> bool {
    let place = Place::Interface { node: node.to_owned(), name: name.to_owned() };
    api.staging.declared().managed.contains(&place.to_string())
}

pub(super) async fn deletion_warnings(
    node: &str,
    name: &str,
    api: &Connection,
) -> Result<Vec<String>> {
    let network = api.node_network(node).await?;
    let mut warnings = Vec::from_iter(route_warning(&network, node, name));
    if network.interface(name).is_some_and(|it| it.kind == "bridge") {
        warnings.extend(plugged::deletion_warning(name, Some(node), api).await?);
    }
    let users = network.interfaces.iter().filter(|other| {
        carriers(other).any(|it| it == name) && !is_managed(node, &other.name, api)
    });
    warnings
        .extend(users.map(|it| format!("{:?} is built on it, so Proxmox will refuse", it.name)));
    Ok(warnings)
}

/// The interfaces that `interface` is built on.
fn carriers(interface: &network::Interface) -> impl Iterator<Item = &str> {
    // A bridge's port `bond0.10` needs no interface of its own.
    let parents = interface.members().filter_map(|it| Some(it.split_once('.')?.0));
    interface.members().chain(parents).chain(interface.settings.get("vlan-raw-device"))
}

/// A warning if the node's default route goes through the interface `name`.
fn route_warning(network: &NodeNetwork, node: &str, name: &str) -> Option<String> {
    let has_gateway = |it: &&network::Interface| {
        ["gateway", "gateway6"].iter().any(|key| it.settings.get(key).is_some())
    };
    let mut path: Vec<&str> =
        network.interfaces.iter().filter(has_gateway).map(|it| &*it.name).collect();
    let mut next = 0;
    while let Some(&upper) = path.get(next) {
        for lower in network.interface(upper).into_iter().flat_map(carriers) {
            if !path.contains(&lower) {
                path.push(lower);
            }
        }
        next += 1;
    }
    path.contains(&name)
        .then(|| format!("it carries the default route of {node}, which may be cut off"))
}

/// An update keeps only the stanzas that have an address, or else the one for IPv4.
fn refuse_lost_lines<R: Interface>(
    planned: &R::Planned,
    own: &network::Interface,
    review: &mut Review<'_, R>,
) {
    let Common { address, address6, .. } = R::common(planned);
    let changes = review.changes();
    let will_have = |key: &str, field: FieldPath, is_unset: bool| {
        !is_unset
            || (own.settings.get(key).is_some() && changes.iter().all(|it| *it.path() != field))
    };
    let has_v4 = will_have("cidr", address.1.clone().into(), address.0.is_unset());
    let has_v6 = will_have("cidr6", address6.1.clone().into(), address6.0.is_unset());
    for (field, is_kept, lines) in [
        (FieldPath::from(address.1), has_v4 || !has_v6, &own.other_lines),
        (address6.1.into(), has_v6, &own.other_lines6),
    ] {
        if let Some(line) = lines.first().filter(|_| !is_kept) {
            let problem =
                format!("without this address, Proxmox would drop the stanza that has {line:?}");
            let advice = "Move its lines to the other stanza in /etc/network/interfaces.";
            review.error(field, Error::new(problem).with_detail(advice));
        }
    }
}
