//! A small cloud in memory, written as an outsider would: with the public backend API alone.

mod network;
mod rule;
mod server;
mod token;
mod volume;
mod world;

use iac_core::Result;
use iac_core::backend::{Provider, Types, async_trait};
pub use network::{Network, NetworkId, NetworkRef};
pub use rule::Rule;
pub use server::{Boot, Disk, DiskBuilder, Lookup, Server, ServerBuilder};
pub use token::Token;
pub use volume::{Volume, VolumeBuilder};
pub use world::{Cloud, Fault};

#[async_trait]
impl Provider for Cloud {
    const NAME: &'static str = "cloud";
    const TERRAFORM_SOURCE: Option<&'static str> = Some("acme/cloud");
    type Connection = Self;

    async fn connect(&self) -> Result<Self> {
        self.ask("login", |_| Ok(self.clone()))
    }

    fn register(types: &mut Types<Self>) {
        types.add::<Network>().add::<Rule>().add::<Server>().add::<Token>().add::<Volume>();
    }

    async fn platform_id(cloud: &Self) -> Result<Option<String>> {
        Ok(Some(cloud.world().name.clone()))
    }

    async fn commit(cloud: &Self, group: &str) -> Result<()> {
        cloud
            .change(format!("commit {group}"), |world| {
                world.active_rules = world.rules.clone();
                Ok(())
            })
            .await
    }
}
