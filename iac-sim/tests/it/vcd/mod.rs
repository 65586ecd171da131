//! The Cloud Director simulator, driven over HTTPS by clients that share no code with it.

mod batches;
mod client;
mod customization;
mod locks;
mod login;
mod networking;
mod power;
mod queries;
mod requests;
mod sections;
mod with_plugins;
