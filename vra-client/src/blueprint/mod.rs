//! Blueprints (cloud templates) as data: from a YAML file, or built in Rust.
//!
//! [`Content::from_file`] takes a file as it is. A [`Template`] says the same with types:
//!
//! ```
//! use vra_client::blueprint::{Content, Input, Machine, Network, Template};
//!
//! let mut template = Template::new();
//! let count = template.input("count", Input::integer().range(1..=5));
//! let size = template.input("size", Input::string().choices(["small", "large"]).default("small"));
//! let network = template.network("lan", Network::existing());
//! template.machine(
//!     "web",
//!     Machine::vsphere().count(&count).image("debian-12").flavor(&size).network(&network),
//! );
//!
//! let content: Content = template.to_content()?;
//! assert!(content.as_str().contains("count: '${input.count}'"));
//!
//! let refusal = content.check_inputs(&serde_json::json!({ "count": 9 })).unwrap_err();
//! assert!(refusal.to_string().contains("count is 9, but must be at most 5"));
//! # Ok::<(), iac_core::Error>(())
//! ```

mod component;
mod content;
mod expr;
mod input;
mod rules;
mod schema;
mod template;
mod yaml;

pub use component::{Component, ComponentRef, Machine, Network, NetworkRef};
pub use content::Content;
pub use expr::Expr;
pub use input::Input;
pub(crate) use rules::same_value;
pub(crate) use schema::InputSchema;
pub use template::Template;
