//! The API client and the HTTP layer under it, against scripted HTTPS servers.

mod cluster;
mod connection;
mod errors;
mod http;
mod login;
mod retries;
mod server;
mod storage;
mod tasks;
mod vms;
