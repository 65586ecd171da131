//! The options of the cluster's, a node's and a guest's firewall.
//!
//! They always exist. Creating a resource sets those that it declares, and destroying it returns
//! those, and no others, to their defaults.

mod cluster;
mod guest;
mod node;

pub use cluster::*;
pub use guest::*;
use iac_core::Result;
use iac_core::backend::{Found, Operation, Resource, Review};
pub use node::*;

use super::creation;
use super::scope::{self, Listed, Scope};
use crate::api::Params;
use crate::resources::mapping::{Mapped, difference};
use crate::{Connection, Proxmox};

trait Options: Mapped + Resource<Provider = Proxmox> {
    fn place(&self) -> Scope;

    /// None of the options of `scope`, if that has options of this type.
    fn blank(scope: &Scope) -> Option<Self>;

    /// The scope that an import id names.
    fn parse_id(id: &str) -> Option<Scope>;

    /// The import id, from that of the scope's rules.
    fn id(of_rules: String) -> String;

    async fn check_effects(
        _: &Self::Planned,
        _: &mut Review<'_, Self>,
        _: &Connection,
    ) -> Result<()> {
        Ok(())
    }
}

async fn read<R: Options>(mut options: R, api: &Connection) -> Result<Option<R>> {
    let Some(firewall) = options.place().find(api).await? else { return Ok(None) };
    options.fill(&firewall.options().await?);
    Ok(Some(options))
}

async fn write<R: Options>(options: &R, old: &Params, api: &Connection) -> Result<R> {
    let firewall = options.place().open(api).await?;
    let (set, reset) = difference(old, &options.settings());
    if !set.is_empty() || !reset.is_empty() {
        firewall.set_options(&set, &reset).await?;
    }
    let mut now = options.clone();
    now.fill(&firewall.options().await?);
    Ok(now)
}

async fn create<R: Options>(options: &R, api: &Connection, op: &Operation) -> Result<R> {
    creation::begin(op).await?;
    write(options, &Params::new(), api).await
}

async fn reset(scope: Scope, keys: Vec<String>, api: &Connection) -> Result<()> {
    match scope.find(api).await?.filter(|_| !keys.is_empty()) {
        Some(firewall) => Ok(firewall.set_options(&Params::new(), &keys).await?),
        None => Ok(()),
    }
}

/// The keys and values of the options that are set, for a plan that is about to take them over.
async fn present(scope: Option<Scope>, api: &Connection) -> Result<Params> {
    let Some(scope) = scope else { return Ok(Params::new()) };
    match scope.require(api).await? {
        Some(firewall) => Ok(firewall.options().await?),
        None => Ok(Params::new()),
    }
}

async fn discover<R: Options>(api: &Connection) -> Result<Vec<Found>> {
    let mut found = Vec::new();
    for Listed { scope, firewall, id, name } in scope::all(api).await? {
        let Some(mut options) = R::blank(&scope) else { continue };
        options.fill(&firewall.options().await?);
        if !options.settings().is_empty() {
            found.push(Found::new(R::id(id), name));
        }
    }
    Ok(found)
}

/// Implements `Resource` from `field CONSTANT: "key"` triples, and the items that differ.
macro_rules! options {
    (
        $type:ident { $($field:ident $constant:ident: $key:literal,)* }
        planned: |$planned:ident| $scope:expr;
        $($items:tt)*
    ) => {
        $crate::resources::mapping::mapped!($type { $($field: $key,)* });

        #[iac_core::backend::async_trait]
        impl Resource for $type {
            type Provider = $crate::Proxmox;
            $($items)*

            async fn check(
                $planned: &Self::Planned,
                review: &mut Review<'_, Self>,
                api: &$crate::Connection,
            ) -> Result<()> {
                use $crate::resources::mapping::Setting;
                Self::check_effects($planned, review, api).await?;
                if review.prior().is_some() {
                    return Ok(());
                }
                let present = super::present($scope, api).await?;
                $(if let Some((new, old)) = $planned.$field.known().zip(present.get($key))
                    && Setting::read(old).as_ref() != Some(new)
                {
                    review.warn(Self::$constant, format!("it is {old:?} now, and will be overwritten"));
                })*
                Ok(())
            }

            async fn create(&self, api: &$crate::Connection, op: &Operation) -> Result<Self> {
                super::create(self, api, op).await
            }

            async fn read(&self, api: &$crate::Connection, _: &Reading) -> Result<Option<Self>> {
                super::read(self.clone(), api).await
            }

            async fn update(&self, prior: &Self, api: &$crate::Connection, _: &Operation) -> Result<Self> {
                super::write(self, &$crate::resources::mapping::Mapped::settings(prior), api).await
            }

            async fn delete(&self, api: &$crate::Connection, op: &Operation) -> Result<()> {
                let managed = [$(op.manages(Self::$constant).then(|| $key.to_owned())),*];
                super::reset(self.place(), managed.into_iter().flatten().collect(), api).await
            }

            async fn recover(&self, api: &$crate::Connection, intent: &Intent) -> Result<Recovery<Self>> {
                super::creation::recover(self, api, intent, |_| true).await
            }

            fn limits(&self, _: Verb) -> Vec<Limit> {
                self.place().limits()
            }

            async fn import(id: &str, api: &$crate::Connection, _: &Reading) -> Result<Option<Self>> {
                let blank = Self::parse_id(id).as_ref().and_then(Self::blank);
                super::read(blank.ok_or_else(|| super::scope::malformed(id, Self::IMPORT_FORMS))?, api).await
            }

            async fn adopt(
                entry: TerraformEntry<'_>,
                api: &$crate::Connection,
                _: &Reading,
            ) -> Result<Option<Self>> {
                let blank = Self::blank(&Scope::of_entry(entry));
                super::read(blank.ok_or("Terraform's entry does not say whose options it holds")?, api).await
            }

            async fn import_id(&self, api: &$crate::Connection) -> Result<Option<String>> {
                Ok(self.place().import_id(api).await?.map(Self::id))
            }

            async fn discover(api: &$crate::Connection) -> Result<Vec<Found>> {
                super::discover::<Self>(api).await
            }
        }
    };
}

use options;
