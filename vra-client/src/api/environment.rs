//! The `VRA_*` variables.

use std::time::Duration;

use iac_core::Secret;

use super::login::Credentials;
use super::{Error, Result};

const NAMES: [&str; 14] = [
    "VRA_URL",
    "VRA_REFRESH_TOKEN",
    "VRA_REFRESH_TOKEN_FILE",
    "VRA_ACCESS_TOKEN",
    "VRA_USERNAME",
    "VRA_PASSWORD",
    "VRA_DOMAIN",
    "VCFA_ORGANIZATION",
    "VRA_INSECURE",
    "VRA7_INSECURE",
    "VRA_CA_FILE",
    "VRA_REAUTHORIZE_TIMEOUT",
    "VRA7_REAUTHORIZE_TIMEOUT",
    "VRA_API_TIMEOUT",
];

/// The environment as it was when the config was made.
#[derive(Clone, Debug, Default)]
pub(super) struct Environment(Vec<(&'static str, Secret)>);

impl Environment {
    pub(super) fn read(lookup: &dyn Fn(&str) -> Option<String>) -> Self {
        let find = |name| Some((name, lookup(name).filter(|value| !value.is_empty())?.into()));
        Self(NAMES.into_iter().filter_map(find).collect())
    }

    pub(super) fn secret(&self, name: &str) -> Option<Secret> {
        self.0.iter().find(|(found, _)| *found == name).map(|(_, value)| value.clone())
    }

    pub(super) fn text(&self, name: &str) -> Option<String> {
        self.secret(name).map(|value| value.expose().trim().to_owned())
    }

    pub(super) fn credentials(&self) -> Result<Credentials> {
        let token = (self.secret("VRA_REFRESH_TOKEN").map(Credentials::RefreshToken))
            .or_else(|| {
                Some(Credentials::RefreshTokenFile(self.text("VRA_REFRESH_TOKEN_FILE")?.into()))
            })
            .or_else(|| self.secret("VRA_ACCESS_TOKEN").map(Credentials::AccessToken));
        match (token, self.text("VRA_USERNAME"), self.secret("VRA_PASSWORD")) {
            (Some(token), ..) => Ok(token),
            (_, Some(user), Some(password)) => Ok(Credentials::Password { user, password }),
            (_, Some(_), _) => Err(Error::invalid("VRA_USERNAME is set, but VRA_PASSWORD is not")),
            (_, _, Some(_)) => Err(Error::invalid("VRA_PASSWORD is set, but VRA_USERNAME is not")),
            _ => Err(Error::invalid("no vRA credentials are set").with_detail(
                "Set VRA_REFRESH_TOKEN, VRA_ACCESS_TOKEN, or VRA_USERNAME and VRA_PASSWORD, for \
                 `from_env` to read. In code, use `refresh_token`, `access_token` or `login`.",
            )),
        }
    }

    pub(super) fn insecure(&self) -> Result<Option<bool>> {
        self.parsed(&["VRA_INSECURE", "VRA7_INSECURE"], "true or false", |text| {
            match text.to_ascii_lowercase().as_str() {
                "1" | "t" | "true" => Some(true),
                "0" | "f" | "false" => Some(false),
                _ => None,
            }
        })
    }

    pub(super) fn renew_after(&self) -> Result<Option<Duration>> {
        let names = ["VRA_REAUTHORIZE_TIMEOUT", "VRA7_REAUTHORIZE_TIMEOUT"];
        let time = self.parsed(&names, "a time such as 20m or 1h30m", |text| {
            humantime::parse_duration(text).ok()
        })?;
        // Terraform's provider takes zero to mean "never".
        Ok(time.filter(|time| !time.is_zero()))
    }

    pub(super) fn timeout(&self) -> Result<Option<Duration>> {
        self.parsed(&["VRA_API_TIMEOUT"], "a number of seconds, 1 or more", |text| {
            text.parse::<u32>().ok().filter(|n| *n > 0).map(|n| Duration::from_secs(n.into()))
        })
    }

    fn parsed<T>(
        &self,
        names: &[&str],
        expected: &str,
        parse: fn(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        let found = names.iter().find_map(|name| Some((name, self.text(name)?)));
        let parsed = found.map(|(name, text)| {
            parse(&text).ok_or_else(|| Error::invalid(format!("{name} must be {expected}")))
        });
        parsed.transpose()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn env(variables: &[(&str, &str)]) -> Environment {
        Environment::read(&|name| {
            variables.iter().find(|(found, _)| *found == name).map(|(_, value)| value.to_string())
        })
    }

    #[test]
    fn refresh_token_wins_then_access_token_then_password() {
        let all = [
            ("VRA_REFRESH_TOKEN", "r"),
            ("VRA_ACCESS_TOKEN", "a"),
            ("VRA_USERNAME", "u"),
            ("VRA_PASSWORD", "p"),
        ];
        assert!(matches!(env(&all).credentials(), Ok(Credentials::RefreshToken(_))));
        assert!(matches!(env(&all[1..]).credentials(), Ok(Credentials::AccessToken(_))));
        assert!(matches!(env(&all[2..]).credentials(), Ok(Credentials::Password { .. })));
        let problem = |variables| env(variables).credentials().unwrap_err().to_string();
        assert!(problem(&all[3..]).ends_with("VRA_USERNAME is not"));
        assert!(problem(&[("VRA_REFRESH_TOKEN", "")]).contains("Set VRA_REFRESH_TOKEN"));
    }

    #[test]
    fn settings_are_read_as_terraform_reads_them() {
        let old = env(&[("VRA7_INSECURE", "True"), ("VRA7_REAUTHORIZE_TIMEOUT", "1h30m")]);
        assert_eq!(old.insecure().unwrap(), Some(true));
        assert_eq!(old.renew_after().unwrap(), Some(Duration::from_secs(5400)));
        assert_eq!(env(&[("VRA_REAUTHORIZE_TIMEOUT", "0")]).renew_after().unwrap(), None);
        assert_eq!(env(&[("VRA_API_TIMEOUT", "90")]).timeout().unwrap().unwrap().as_secs(), 90);
        let error = env(&[("VRA_INSECURE", "yes")]).insecure().unwrap_err();
        assert_eq!(error.to_string(), "VRA_INSECURE must be true or false");
    }
}
