//! The client and its resources, against the simulator over HTTPS.

#[macro_use]
mod lab;

mod blueprints;
mod catalog;
mod check;
mod content;
mod data_sources;
mod deployment;
mod errors;
mod from_shared;
mod git;
mod lifecycles;
mod login;
mod lost_replies;
mod paging;
mod projects;
mod quirks;
mod takeover;
mod template;
