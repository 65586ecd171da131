//! The `Schema` derive of `iac-core`. Use it through that crate.

mod builder;
mod model;
mod reference;
mod schema;

use proc_macro::TokenStream;
use quote::quote;

/// Turns a plain struct into the description of a resource, a data source or a nested block.
///
/// For a struct `Vm` it writes `Vm::builder()` and `VmBuilder`, the typed reference `VmRef`, the
/// planned view `VmPlan`, and a constant that names each field, such as `Vm::CORES`.
///
/// A field's type says how it is set:
///
/// | Type | Meaning |
/// |---|---|
/// | `T` | Required. Leaving it out does not compile. |
/// | `Option<T>` | Optional. While it has never been set it belongs to the platform. |
/// | `Secret`, `Option<Secret>` | Never shown, and stored only as a digest. |
///
/// `#[iac(..)]` says the rest:
///
/// | Attribute | Meaning |
/// |---|---|
/// | `output` | Reported by the platform and not settable. An `Option`, or a type with `Default`. |
/// | `computed` | Optional, and chosen by the platform if unset. It is never reset. |
/// | `nullable` | With `output` or `computed`: the reference gives an `Option`. |
/// | `default = EXPR` | The builder starts with this value. |
/// | `replace` | A change replaces the object. |
/// | `parent` | As `replace`, and so does replacing the resource that the value comes from. |
/// | `restart` | A change restarts the guest. |
/// | `write_only` | The platform does not report it, so the engine keeps the declared value. |
/// | `create_only` | `write_only`, and used only at creation. With `replace`, a change replaces. |
/// | `sensitive` | A text or JSON field that may also be given a secret value. |
/// | `kept` | A resource's own `output` `Secret` that only `create` gets to see, so state holds it. |
/// | `unordered` | A list whose order and repeats do not matter. |
/// | `identity` | No two objects have the same values in all of their `identity` fields. |
/// | `json` | A `serde_json::Value` whose setter takes any `Serialize` type. |
/// | `unit = "MiB"` | Shown after the number in plans. |
/// | `block` | An `Option` of another `Schema` struct. |
/// | `each = "disk"` | A `Vec` of another `Schema` struct, with this name for one member. |
/// | `key` | What members of such a list are matched by. Unset, it is their position. |
#[proc_macro_derive(Schema, attributes(iac))]
pub fn derive_schema(input: TokenStream) -> TokenStream {
    let input = syn::parse_macro_input!(input as syn::DeriveInput);
    match model::Block::parse(&input) {
        Ok(block) => {
            let parts =
                [schema::expand(&block), builder::expand(&block), reference::expand(&block)];
            quote!(#(#parts)*).into()
        }
        Err(error) => error.to_compile_error().into(),
    }
}
