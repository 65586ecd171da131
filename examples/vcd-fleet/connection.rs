//! The variables that say how to connect. Each that is left out falls back on the environment.

use std::path::PathBuf;
use std::time::Duration;

use iac_core::Secret;
use serde::Deserialize;
use vcd_client::api::Config;

#[derive(Deserialize)]
pub struct Vars {
    vcd_url: Option<String>,
    vcd_org: Option<String>,
    vcd_vdc: Option<String>,
    vcd_user: Option<String>,
    vcd_pass: Option<Secret>,
    vcd_allow_unverified_ssl: Option<bool>,
    vcd_max_retry_timeout: Option<u64>,
    vcd_log: Option<bool>,
    vcd_log_file: Option<PathBuf>,
}

impl Vars {
    pub fn config(&self) -> Config {
        let mut config = Config::from_env();
        if let Some(url) = &self.vcd_url {
            config = config.endpoint(url);
        }
        if let Some(org) = &self.vcd_org {
            config = config.org(org);
        }
        if let Some(vdc) = &self.vcd_vdc {
            config = config.vdc(vdc);
        }
        if let Some(user) = &self.vcd_user {
            config = config.user(user);
        }
        if let Some(password) = &self.vcd_pass {
            config = config.password(password.clone());
        }
        if let Some(allow) = self.vcd_allow_unverified_ssl {
            config = config.insecure(allow);
        }
        if let Some(seconds) = self.vcd_max_retry_timeout {
            config = config.max_retry_timeout(Duration::from_secs(seconds));
        }
        if let Some(enabled) = self.vcd_log {
            config = config.logging(enabled);
        }
        if let Some(path) = &self.vcd_log_file {
            config = config.logging_file(path);
        }
        config
    }
}
