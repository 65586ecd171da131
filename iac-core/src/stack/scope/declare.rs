//! Declaring resources, data sources and modules.

use std::hash::Hash;
use std::panic::Location;

use indexmap::IndexMap;

use super::Scope;
use crate::address::child_module;
use crate::backend::erased::{ResourceKind, data_kind, resource_kind};
use crate::backend::{DataSource, Provider, Resource, Schema};
use crate::schema::{Config, RawRef};
use crate::stack::graph::Caller;
use crate::stack::{Declared, Entry, Instances, Lookup, NodeKind};
use crate::value::{Dependencies, Handle};
use crate::{Address, Builder, Diagnostic, Key, Reference, Result};

type RefOf<B> = <<B as Builder>::Of as Schema>::Ref;

impl Scope {
    /// Declares one resource, and returns a reference to it.
    #[track_caller]
    pub fn resource<B: Builder<Of: Resource>>(&self, name: &str, resource: B) -> RefOf<B> {
        let (kind, caller) = (resource_kind::<B::Of>(), Location::caller());
        self.open(kind, name, caller);
        Reference::from_raw(self.add_resource(kind, name, None, resource.into_config(), caller))
    }

    /// Declares one resource for each entry of a map, or each string of a set.
    ///
    /// The closure may also return a `Result`. A key that comes twice is an error.
    #[track_caller]
    pub fn for_each<E: Entry, B: Builder<Of: Resource>>(
        &self,
        name: &str,
        entries: impl IntoIterator<Item = E>,
        mut declare: impl FnMut(&str, E::Item) -> B,
    ) -> Instances<RefOf<B>> {
        let entries = entries.into_iter().map(Entry::into_entry);
        self.instances(name, entries, |key: &String, item| declare(key, item), Location::caller())
    }

    /// Like [`for_each`](Self::for_each), for a list whose items hold their own key.
    #[track_caller]
    pub fn for_each_by<T, K: ToString, B: Builder<Of: Resource>>(
        &self,
        name: &str,
        items: impl IntoIterator<Item = T>,
        mut key: impl FnMut(&T) -> K,
        declare: impl FnMut(&str, T) -> B,
    ) -> Instances<RefOf<B>> {
        self.for_each(name, items.into_iter().map(|item| (key(&item).to_string(), item)), declare)
    }

    /// Declares `count` resources, numbered from 0.
    #[track_caller]
    pub fn count<B: Builder<Of: Resource>>(
        &self,
        name: &str,
        count: usize,
        mut declare: impl FnMut(usize) -> B,
    ) -> Instances<RefOf<B>, usize> {
        let entries = (0..count).map(|index| (index, ()));
        self.instances(name, entries, |index, ()| declare(*index), Location::caller())
    }

    /// Declares a look-up, and returns a reference to its answer.
    #[track_caller]
    pub fn data<B: Builder<Of: DataSource>>(&self, name: &str, query: B) -> RefOf<B> {
        let lookup = Lookup {
            kind: data_kind::<B::Of>(),
            spec: B::Of::SPEC,
            config: query.into_config(),
            provider: self.options.provider(<<B::Of as DataSource>::Provider as Provider>::NAME),
        };
        let type_name = <B::Of as DataSource>::TYPE_NAME;
        Reference::from_raw(self.add_lookup(type_name, name, lookup, Location::caller()))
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
        entries: impl IntoIterator<Item = E>,
        mut declare: impl FnMut(&Scope, &str, E::Item) -> Result<T>,
    ) -> Result<IndexMap<String, T>> {
        let caller = Location::caller();
        self.check_name(name, caller);
        let parent = &self.options.module;
        let mut results = IndexMap::new();
        for (key, item) in entries.into_iter().map(Entry::into_entry) {
            let module = child_module(parent, name, Some(&key.as_str().into()));
            if results.contains_key(&key) {
                self.repeated_key(&module, caller);
                continue;
            }
            let result = declare(&self.child(|options| options.module = module), &key, item)?;
            results.insert(key, result);
        }
        Ok(results)
    }

    fn instances<K: Clone + Hash + Eq + Into<Key>, T, B: Builder<Of: Resource>>(
        &self,
        name: &str,
        entries: impl Iterator<Item = (K, T)>,
        mut declare: impl FnMut(&K, T) -> B,
        caller: Caller,
    ) -> Instances<RefOf<B>, K> {
        let kind = resource_kind::<B::Of>();
        let resource = self.open(kind, name, caller);
        let mut members: IndexMap<K, RefOf<B>> = IndexMap::new();
        for (key, item) in entries {
            if let Some(first) = members.get(&key) {
                self.repeated_key(first.address().as_str(), caller);
                continue;
            }
            let config = declare(&key, item).into_config();
            let member = self.add_resource(kind, name, Some(key.clone().into()), config, caller);
            members.insert(key, Reference::from_raw(member));
        }
        let handles = members.values().map(|member| member.raw().handle.clone());
        let group = self.add_group(resource, &handles.collect(), caller);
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
        self.check_name(name, caller);
        self.options.ignored.iter().for_each(|rule| rule.meet(type_name));
        let address = Address::new(&self.options.module, false, type_name, name, None);
        let mut graph = self.graph();
        graph.reserve(address.as_str(), caller);
        graph.types.insert(type_name, kind);
        address
    }

    fn add_resource(
        &self,
        kind: &'static dyn ResourceKind,
        name: &str,
        key: Option<Key>,
        config: Config,
        caller: Caller,
    ) -> RawRef {
        let (info, options) = (kind.info(), self.options.clone());
        let address = Address::new(&options.module, false, info.name, name, key);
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

    fn add_lookup(&self, type_name: &str, name: &str, lookup: Lookup, caller: Caller) -> RawRef {
        self.check_name(name, caller);
        let address = Address::new(&self.options.module, true, type_name, name, None);
        let after =
            Dependencies::merged([&lookup.config.dependencies(|_| true), &self.options.after]);
        let (mut graph, spec) = (self.graph(), lookup.spec);
        graph.reserve(address.as_str(), caller);
        RawRef::new(graph.add(address, NodeKind::Lookup(lookup), &after, caller), spec)
    }

    fn add_group(&self, resource: Address, members: &Dependencies, caller: Caller) -> Handle {
        self.graph().add(resource, NodeKind::Group, members, caller)
    }
}
