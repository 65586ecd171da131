//! Declaring resources, data sources and modules.

use std::fmt::Display;
use std::hash::Hash;
use std::panic::Location;

use indexmap::IndexMap;

use super::Scope;
use crate::address::child_module;
use crate::backend::erased::{ResourceKind, data_kind, resource_kind};
use crate::backend::{DataSource, Provider, Resource, Schema};
use crate::schema::{Config, RawRef};
use crate::stack::options::Caller;
use crate::stack::{Collection, Modules};
use crate::stack::{Declared, Entry, Instances, Lookup, NodeKind};
use crate::value::Dependencies;
use crate::{Address, Builder, Diagnostic, Key, Reference, Result};

type RefOf<B> = <<B as Builder>::Of as Schema>::Ref;

impl Scope {
    /// Declares one resource, and returns a reference to it.
    #[track_caller]
    pub fn resource<B: Builder<Of: Resource>>(&self, name: &str, resource: B) -> RefOf<B> {
        let (kind, caller) = (resource_kind::<B::Of>(), Location::caller());
        let address = self.open(kind, name, caller);
        Reference::from_raw(self.add_resource(kind, address, resource.into_config(), caller))
    }

    /// Declares one resource for each entry of a map, or each string of a set.
    ///
    /// The closure may also return a `Result`. A key that comes twice is an error.
    #[track_caller]
    pub fn for_each<E: Entry, B: Builder<Of: Resource>>(
        &self,
        name: &str,
        entries: impl Collection<E>,
        mut declare: impl FnMut(&str, E::Item) -> B,
    ) -> Instances<RefOf<B>> {
        let entries = entries.into_items().map(Entry::into_entry);
        self.instances(name, entries, |key: &String, item| declare(key, item), Location::caller())
    }

    /// Like [`for_each`](Self::for_each), for a list whose items hold their own key.
    #[track_caller]
    pub fn for_each_by<T, K: ToString, B: Builder<Of: Resource>>(
        &self,
        name: &str,
        items: impl Collection<T>,
        mut key: impl FnMut(&T) -> K,
        declare: impl FnMut(&str, T) -> B,
    ) -> Instances<RefOf<B>> {
        self.for_each(name, items.into_items().map(|item| (key(&item).to_string(), item)), declare)
    }

    /// Declares `count` resources, numbered from 0. The count is of any integer type.
    #[track_caller]
    pub fn count<B: Builder<Of: Resource>>(
        &self,
        name: &str,
        count: impl TryInto<usize> + Display + Copy,
        mut declare: impl FnMut(usize) -> B,
    ) -> Instances<RefOf<B>, usize> {
        let caller = Location::caller();
        let count = count.try_into().unwrap_or_else(|_| {
            self.graph().report(Diagnostic::error(format!("{count} cannot be a count")), caller);
            0
        });
        let entries = (0..count).map(|index| (index, ()));
        self.instances(name, entries, |index, ()| declare(*index), caller)
    }

    /// Declares a look-up, and returns a reference to its answer.
    #[track_caller]
    pub fn data<B: Builder<Of: DataSource>>(&self, name: &str, query: B) -> RefOf<B> {
        let caller = Location::caller();
        let address = self.reserve(true, <B::Of as DataSource>::TYPE_NAME, name, caller);
        Reference::from_raw(self.add_lookup(address, self.lookup(query), caller))
    }

    /// Declares one look-up for each entry, as [`for_each`](Self::for_each) does resources.
    #[track_caller]
    pub fn data_for_each<E: Entry, B: Builder<Of: DataSource>>(
        &self,
        name: &str,
        entries: impl Collection<E>,
        mut declare: impl FnMut(&str, E::Item) -> B,
    ) -> Instances<RefOf<B>> {
        let caller = Location::caller();
        let whole = self.reserve(true, <B::Of as DataSource>::TYPE_NAME, name, caller);
        let entries = entries.into_items().map(Entry::into_entry);
        self.members(whole, entries, caller, |address, key: &String, item| {
            self.add_lookup(address, self.lookup(declare(key, item)), caller)
        })
    }

    /// A scope whose addresses start with `module.NAME`.
    #[track_caller]
    #[must_use]
    pub fn module(&self, name: &str) -> Scope {
        self.check_name(name, Location::caller());
        self.child(|options| options.module = child_module(&options.module, name, None))
    }

    /// Runs `declare` in the module `module.NAME["KEY"]` for each entry, and gathers the results.
    #[track_caller]
    pub fn modules<E: Entry, T>(
        &self,
        name: &str,
        entries: impl Collection<E>,
        mut declare: impl FnMut(&Scope, &str, E::Item) -> Result<T>,
    ) -> Result<Modules<T>> {
        let caller = Location::caller();
        self.check_name(name, caller);
        let parent = &self.options.module;
        let mut results = IndexMap::new();
        for (key, item) in entries.into_items().map(Entry::into_entry) {
            let module = child_module(parent, name, Some(&key.as_str().into()));
            if results.contains_key(&key) {
                self.repeated_key(&module, caller);
                continue;
            }
            let result = declare(&self.child(|options| options.module = module), &key, item)?;
            results.insert(key, result);
        }
        Ok(Modules { address: child_module(parent, name, None), members: results })
    }

    fn instances<K: Clone + Hash + Eq + Into<Key>, T, B: Builder<Of: Resource>>(
        &self,
        name: &str,
        entries: impl Iterator<Item = (K, T)>,
        mut declare: impl FnMut(&K, T) -> B,
        caller: Caller,
    ) -> Instances<RefOf<B>, K> {
        let kind = resource_kind::<B::Of>();
        self.members(self.open(kind, name, caller), entries, caller, |address, key, item| {
            self.add_resource(kind, address, declare(key, item).into_config(), caller)
        })
    }

    /// Adds each entry under its key, and then the group that stands for them all.
    fn members<K: Clone + Hash + Eq + Into<Key>, T, R: Reference>(
        &self,
        whole: Address,
        entries: impl Iterator<Item = (K, T)>,
        caller: Caller,
        mut add: impl FnMut(Address, &K, T) -> RawRef,
    ) -> Instances<R, K> {
        let mut members: IndexMap<K, R> = IndexMap::new();
        for (key, item) in entries {
            let address = whole.with_key(Some(key.clone().into()));
            if members.contains_key(&key) {
                self.repeated_key(address.as_str(), caller);
                continue;
            }
            let member = add(address, &key, item);
            members.insert(key, R::from_raw(member));
        }
        let handles = members.values().map(|member| member.raw().handle.clone()).collect();
        let group = self.graph().add(whole, NodeKind::Group, &handles, caller);
        Instances { members, group }
    }

    fn repeated_key(&self, address: &str, caller: Caller) {
        let problem = Diagnostic::error("this key comes twice in one `for_each`")
            .with_address(address)
            .with_detail("Give each item a key of its own.");
        self.graph().report(problem, caller);
    }

    /// Takes the name of a resource, for one instance or many.
    fn open(&self, kind: &'static dyn ResourceKind, name: &str, caller: Caller) -> Address {
        let type_name = kind.info().name;
        self.options.ignored.iter().for_each(|rule| rule.meet(type_name));
        self.graph().types.insert(type_name, kind);
        self.reserve(false, type_name, name, caller)
    }

    pub(super) fn reserve(
        &self,
        is_data: bool,
        type_name: &str,
        name: &str,
        caller: Caller,
    ) -> Address {
        self.check_name(name, caller);
        let address = Address::new(&self.options.module, is_data, type_name, name, None);
        self.graph().reserve(address.as_str(), caller);
        address
    }

    fn add_resource(
        &self,
        kind: &'static dyn ResourceKind,
        address: Address,
        config: Config,
        caller: Caller,
    ) -> RawRef {
        let (info, options) = (kind.info(), self.options.clone());
        let mut after = vec![config.dependencies(|_| true), options.after.clone()];
        after.extend(options.triggers.iter().map(|watched| watched.dependencies()));
        let declared =
            Declared { kind, config, provider: options.provider(info.provider), options };
        let after = Dependencies::merged(&after);
        RawRef::new(
            self.graph().add(address, NodeKind::Resource(declared), &after, caller),
            info.spec,
        )
    }

    fn lookup<B: Builder<Of: DataSource>>(&self, query: B) -> Lookup {
        Lookup {
            kind: data_kind::<B::Of>(),
            spec: B::Of::SPEC,
            config: query.into_config(),
            provider: self.options.provider(<<B::Of as DataSource>::Provider as Provider>::NAME),
        }
    }

    fn add_lookup(&self, address: Address, lookup: Lookup, caller: Caller) -> RawRef {
        let after =
            Dependencies::merged([&lookup.config.dependencies(|_| true), &self.options.after]);
        let spec = lookup.spec;
        RawRef::new(self.graph().add(address, NodeKind::Lookup(lookup), &after, caller), spec)
    }
}
