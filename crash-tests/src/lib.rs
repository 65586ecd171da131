//! The stacks that the tests interrupt, in their own process or in `crash-stack`.

pub mod proxmox;
pub mod vcd;
pub mod vra;

/// The versions of a stack. The last three each follow the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
pub enum Stage {
    /// The first version.
    Created,
    /// With changes in place.
    Updated,
    /// With changes that replace.
    Replaced,
    /// The first version, destroyed.
    Destroyed,
}
