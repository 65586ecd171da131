//! The vRA simulator, driven over HTTPS by clients that share no code with it.

mod access;
mod blueprints;
mod catalog;
mod client;
mod deployments;
mod expressions;
mod from_shared;
mod git;
mod listings;
mod requests;
mod with_plugins;
