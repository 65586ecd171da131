//! The resources, one file or folder each, and what they share.

mod blueprint;
mod blueprint_version;
mod catalog_source;
mod checks;
mod content_source;
mod content_sync;
mod deployment;
mod entitlement;
mod import_id;
mod project;
mod sharing_policy;
mod stamp;

pub use blueprint::*;
pub use blueprint_version::*;
pub use catalog_source::*;
pub use content_source::*;
pub use content_sync::*;
pub use deployment::*;
pub use entitlement::*;
pub use project::*;
pub use sharing_policy::*;
pub(crate) use stamp::unstamped;

pub(crate) fn register(types: &mut iac_core::backend::Types<crate::Vra>) {
    types.add::<Project>().add::<Blueprint>().add::<BlueprintVersion>().add::<Deployment>();
    types.add::<ContentSource>().add::<ContentSync>();
    types.add::<CatalogSource>().add::<SharingPolicy>().add::<Entitlement>();
}
