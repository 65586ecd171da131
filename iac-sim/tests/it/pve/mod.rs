//! The Proxmox simulator, driven over HTTPS by clients that share no code with it.

mod client;
mod cluster;
mod containers;
mod faults;
mod files;
mod ha;
mod hardware;
mod lifecycle;
mod locks;
mod login;
mod migration;
mod requests;
mod site;
mod updates;
mod uploads;
mod with_plugins;
