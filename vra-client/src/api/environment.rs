//! The `VRA_*` variables.

use std::time::Duration;

use iac_core::http::Environment;

use super::login::Credentials;
use super::{Error, Result};

const NAMES: [&str; 12] = [
    "VRA_URL",
    "VRA_REFRESH_TOKEN",
    "VRA_REFRESH_TOKEN_FILE",
    "VRA_ACCESS_TOKEN",
    "VRA_USERNAME",
    "VRA_PASSWORD",
    "VRA_DOMAIN",
    "VCFA_ORGANIZATION",
    "VRA_INSECURE",
    "VRA_CA_FILE",
    "VRA_REAUTHORIZE_TIMEOUT",
    "VRA_API_TIMEOUT",
];

pub(super) fn read(lookup: impl Fn(&str) -> Option<String>) -> Environment {
    Environment::read(&NAMES, |name| {
        let has_old_name = matches!(name, "VRA_INSECURE" | "VRA_REAUTHORIZE_TIMEOUT");
        let value = lookup(name).filter(|value| !value.is_empty());
        value.or_else(|| has_old_name.then(|| lookup(&name.replace("VRA_", "VRA7_")))?)
    })
}

pub(super) fn credentials(environment: &Environment) -> Result<Credentials> {
    let token = (environment.secret("VRA_REFRESH_TOKEN").map(Credentials::RefreshToken))
        .or_else(|| {
            Some(Credentials::RefreshTokenFile(environment.text("VRA_REFRESH_TOKEN_FILE")?.into()))
        })
        .or_else(|| environment.secret("VRA_ACCESS_TOKEN").map(Credentials::AccessToken));
    match (token, environment.text("VRA_USERNAME"), environment.secret("VRA_PASSWORD")) {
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

pub(super) fn renew_after(environment: &Environment) -> Result<Option<Duration>> {
    let parse = |text: &str| humantime::parse_duration(text).ok();
    let time = environment.parsed("VRA_REAUTHORIZE_TIMEOUT", "a time such as 20m or 1h30m", parse);
    // Terraform's provider takes zero to mean "never".
    Ok(time.map_err(Error::of_setup)?.filter(|time| !time.is_zero()))
}

pub(super) fn timeout(environment: &Environment) -> Result<Option<Duration>> {
    let parse = |text: &str| text.parse::<u32>().ok().filter(|seconds| *seconds > 0);
    let seconds = environment.parsed("VRA_API_TIMEOUT", "a number of seconds, 1 or more", parse);
    Ok(seconds.map_err(Error::of_setup)?.map(|seconds| Duration::from_secs(seconds.into())))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn env(variables: &[(&str, &str)]) -> Environment {
        read(|name| {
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
        assert!(matches!(credentials(&env(&all)), Ok(Credentials::RefreshToken(_))));
        assert!(matches!(credentials(&env(&all[1..])), Ok(Credentials::AccessToken(_))));
        assert!(matches!(credentials(&env(&all[2..])), Ok(Credentials::Password { .. })));
        let problem = |variables| credentials(&env(variables)).unwrap_err().to_string();
        assert!(problem(&all[3..]).ends_with("VRA_USERNAME is not"));
        assert!(problem(&[("VRA_REFRESH_TOKEN", "")]).contains("Set VRA_REFRESH_TOKEN"));
    }

    #[test]
    fn settings_are_read_as_terraform_reads_them() {
        let old = env(&[("VRA7_INSECURE", "True"), ("VRA7_REAUTHORIZE_TIMEOUT", "1h30m")]);
        assert_eq!(old.flag("VRA_INSECURE"), Ok(true));
        assert_eq!(renew_after(&old).unwrap(), Some(Duration::from_secs(5400)));
        assert_eq!(renew_after(&env(&[("VRA_REAUTHORIZE_TIMEOUT", "0")])).unwrap(), None);
        assert_eq!(timeout(&env(&[("VRA_API_TIMEOUT", "90")])).unwrap().unwrap().as_secs(), 90);
    }
}
