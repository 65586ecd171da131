//! A VM and its parts, as users declare them.

mod cloud_config;
mod cloud_init;
mod devices;
mod drives;
mod hardware;
mod network;
mod vm;

pub use cloud_config::*;
pub use cloud_init::*;
pub use devices::*;
pub use drives::*;
pub use hardware::*;
pub use network::*;
pub use vm::*;
