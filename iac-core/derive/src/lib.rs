//! The `Schema` derive of `iac-core`. Use it through that crate.
