//! Changes that a user makes to state by hand.

use std::collections::{HashMap, HashSet};

use super::{ObjectId, State};
use crate::address::Target;
use crate::{Address, Error, Result, text};

impl State {
    /// Drops all that lies at `addresses`, other tools' entries included, and names it.
    pub(crate) fn remove(&mut self, addresses: &[&str]) -> Result<Vec<Address>> {
        let mut removed = Vec::new();
        for address in addresses {
            removed.extend(self.addresses_in(&address.parse()?)?);
        }
        removed.sort();
        removed.dedup();
        let goes = |id: &ObjectId| removed.binary_search(&id.address).is_ok();
        self.objects.retain(|id, _| !goes(id));
        let foreign = self.foreign.iter().flat_map(|entry| entry.objects());
        let foreign: HashSet<ObjectId> = foreign.map(|object| object.id).filter(goes).collect();
        self.drop_foreign(&foreign)?;
        Ok(removed)
    }

    /// Gives all that lies at `from` its place at `to`, and names each old and new address.
    pub(crate) fn relocate(&mut self, from: &str, to: &str) -> Result<Vec<(Address, Address)>> {
        let (from, to): (Target, Target) = (from.parse()?, to.parse()?);
        let sources = self.addresses_in(&from)?;
        let (taken, own) = (self.addresses(), self.own_addresses());
        let mut moves = Vec::new();
        for old in sources {
            let new = renamed(&old, &from, &to)?;
            if !own.contains(&old) {
                return Err(foreign(&old).with_detail("To adopt it under a new name, use `moved`."));
            } else if taken.binary_search(&&new).is_ok() {
                return Err(format!("state already has an object at {new}").into());
            }
            moves.push((old, new));
        }

        let new_of: HashMap<&Address, &Address> = moves.iter().map(|(a, b)| (a, b)).collect();
        let objects = std::mem::take(&mut self.objects).into_iter().map(|(mut id, mut object)| {
            if let Some(new) = new_of.get(&id.address) {
                id.address = Address::clone(new);
            }
            follow(&mut object.notes.dependencies, &from, &to, &moves);
            (id, object)
        });
        self.objects = objects.collect();
        Ok(moves)
    }

    /// Marks the instance at `address` for replacement, or takes the mark off.
    pub(crate) fn set_tainted(&mut self, address: &str, tainted: bool) -> Result<()> {
        let address = self.instance(address)?;
        let Some(object) = self.objects.get_mut(&ObjectId::current(address.clone())) else {
            return Err(match self.own_addresses().contains(&address) {
                true => format!("{address} has only an object that waits to be destroyed").into(),
                false => foreign(&address).with_detail("Adopt it first."),
            });
        };
        if !tainted && !object.notes.tainted {
            return Err(format!("{address} is not tainted").into());
        }
        object.notes.tainted = tainted;
        Ok(())
    }

    /// `address`, if state has an instance exactly there.
    pub(crate) fn instance(&self, address: &str) -> Result<Address> {
        let address: Address = address.parse()?;
        let found = self.addresses_in(&Target::Resource(address.clone()))?;
        if found.contains(&address) {
            return Ok(address);
        }
        Err(Error::new(format!("{address} has instances, so name one of them"))
            .with_detail(text::choices("", found.iter().map(Address::as_str))))
    }

    /// The instances that `target` stands for. None is an error.
    pub(crate) fn addresses_in(&self, target: &Target) -> Result<Vec<Address>> {
        let all = self.addresses();
        let found: Vec<Address> =
            all.iter().copied().filter(|address| target.contains(address)).cloned().collect();
        if !found.is_empty() {
            return Ok(found);
        }
        let error = Error::new(format!("state has nothing at {}", target.as_str()));
        let nearest = text::nearest(target.as_str(), all.iter().map(|address| address.as_str()));
        Err(nearest.into_iter().fold(error, |it, a| it.with_detail(format!("Did you mean {a}?"))))
    }

    fn own_addresses(&self) -> HashSet<&Address> {
        self.objects.keys().map(|id| &id.address).collect()
    }
}

fn foreign(address: &Address) -> Error {
    Error::new(format!("{address} is another tool's entry"))
}

/// The address that `old`, which lies in `from`, has once that is `to`.
fn renamed(old: &Address, from: &Target, to: &Target) -> Result<Address> {
    let (source, rest) = old.as_str().split_at(from.as_str().len());
    let destination = to.as_str();
    let new = match (from, to) {
        (Target::Module(_), Target::Resource(_)) => {
            return Err(format!("{source} is a module, and {destination} is not").into());
        }
        (Target::Resource(_), Target::Module(module)) => {
            return Ok(Address::new(
                module,
                false,
                old.type_name(),
                old.name(),
                old.key().cloned(),
            ));
        }
        _ if rest.starts_with('[') && destination.ends_with(']') => {
            return Err(Error::new(format!(
                "{source} has instances, and {destination} is only one"
            ))
            .with_detail("Move them one at a time."));
        }
        _ => format!("{destination}{rest}").parse::<Address>()?,
    };
    if new.type_name() != old.type_name() || new.is_data() != old.is_data() {
        return Err(format!("{old} cannot become {new}, which is of another type").into());
    }
    Ok(new)
}

/// Keeps `dependencies` on the objects that move, so that they are still destroyed in order.
fn follow(
    dependencies: &mut Vec<Address>,
    from: &Target,
    to: &Target,
    moves: &[(Address, Address)],
) {
    let mut followed = Vec::new();
    for dependency in std::mem::take(dependencies) {
        if let Some(Ok(new)) = from.contains(&dependency).then(|| renamed(&dependency, from, to)) {
            followed.push(new);
            continue;
        }
        // One without a key stands for all instances, and one of those may be leaving.
        let leaving = moves.iter().filter(|(old, new)| {
            old.resource() == dependency.as_str() && new.resource() != dependency.as_str()
        });
        followed.extend(leaving.map(|(_, new)| new.clone()));
        followed.push(dependency);
    }
    followed.sort();
    followed.dedup();
    *dependencies = followed;
}
