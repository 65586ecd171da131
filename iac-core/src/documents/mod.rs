//! Terraform's JSON documents, for the tools that read them.
//!
//! They differ from Terraform's in one way: no secret is in them. Its place holds null, and is
//! marked in the mask beside the value.
//!
//! ```
//! use iac_core::{documents, prelude::*, testing};
//!
//! fn stack(s: &Scope, _: &()) -> Result<()> {
//!     s.resource("pet", RandomPet::builder());
//!     Ok(())
//! }
//!
//! let document = documents::plan(&testing::plan(stack, ())?);
//! let change = &document["resource_changes"][0]["change"];
//! assert_eq!(change["actions"][0], "create");
//! assert_eq!(change["after_unknown"]["id"], true);
//! # Ok::<(), Error>(())
//! ```

mod change;
mod check;
mod diagnostic;
mod masked;
mod plan;
mod schema;
pub mod stream;
mod values;

use serde_json::Value as Json;

pub use self::check::check;
pub use self::diagnostic::validation;
pub use self::plan::{plan, saved_plan};
pub use self::schema::schemas;
pub use self::values::state;

/// The version of Terraform whose documents these are. Terraform refuses a state that names no
/// version, and Ansible sends other flags below 0.15.
pub(crate) const TERRAFORM_VERSION: &str = "1.11.0";

/// A reserved top-level domain, so that no tool ever finds a provider there.
const REGISTRY: &str = "iac.invalid/iac";

/// The full name of our `provider`, which may have an alias after a dot.
fn provider_name(provider: &str) -> String {
    format!("{REGISTRY}/{}", provider.split('.').next().unwrap_or(provider))
}

/// Adds `value` to an object, unless it is null or an empty collection, as Terraform does.
fn put(object: &mut Json, key: &str, value: impl Into<Json>) {
    match value.into() {
        Json::Null => {}
        Json::Array(items) if items.is_empty() => {}
        Json::Object(entries) if entries.is_empty() => {}
        value => object[key] = value,
    }
}
