//! Settings, logins and the request log.

use std::collections::HashMap;

use iac_sim::vcd::{self, Simulator};
use iac_sim::{Fault, When};
use serde_json::{Value as Json, json};
use vcd_client::api::{Client, Config, RequestLog, Result};
use vcd_client::{CloudDirector, Customization, Entry};

use crate::lab::{Lab, assert_says, block_on, login, only, settings};

fn simulator() -> Simulator {
    Simulator::start(vcd::Config::default().log_to_env_dir()).unwrap()
}

/// Connects, lets the session expire, and reads something.
fn outlive_session(sim: &Simulator, config: &Config) -> Result<usize> {
    block_on(async {
        let client = Client::connect(config).await?;
        sim.expire_sessions();
        Ok(client.catalogs().await?.len())
    })
}

fn refusal(config: Config) -> String {
    block_on(Client::connect(&config)).unwrap_err().to_string()
}

fn from_variables(sim: &Simulator, more: &[(&str, &str)]) -> Config {
    let mut variables: HashMap<_, _> = sim.env().into_iter().collect();
    variables.extend(more.iter().map(|(name, value)| (name.to_string(), value.to_string())));
    Config::from_lookup(|name| variables.get(name).cloned())
}

#[test]
fn passwords_and_api_tokens_log_in_again() {
    let (sim, folder) = (simulator(), tempfile::tempdir().unwrap());
    let file = folder.path().join("token.json");
    std::fs::write(&file, format!("\u{feff}{}\r\n", json!({"refresh_token": sim.api_token()})))
        .unwrap();
    for config in [
        login(&sim),
        settings(&sim).api_token(sim.api_token()),
        settings(&sim).api_token_file(&file),
    ] {
        let before = sim.logins();
        assert_eq!((outlive_session(&sim, &config), sim.logins()), (Ok(1), before + 2));
    }
}

#[test]
fn a_bearer_token_works_until_it_expires() {
    let sim = simulator();
    let error =
        outlive_session(&sim, &settings(&sim).access_token(sim.access_token())).unwrap_err();
    assert!(error.is_unauthenticated());
    assert_says(error, &["GET /api/query", "cannot be renewed"]);
}

#[test]
fn a_service_account_saves_each_new_token() {
    let (sim, folder) = (simulator(), tempfile::tempdir().unwrap());
    let file = folder.path().join("account.json");
    std::fs::write(
        &file,
        json!({"refresh_token": sim.service_account_token(), "note": "kept"}).to_string(),
    )
    .unwrap();
    let config = settings(&sim).service_account_token_file(&file);
    assert_eq!(outlive_session(&sim, &config), Ok(1));
    block_on(futures_util::future::try_join(Client::connect(&config), Client::connect(&config)))
        .unwrap();

    let saved: Json = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
    assert_eq!(saved, json!({"refresh_token": sim.service_account_token(), "note": "kept"}));
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_refused_login_is_explained_and_not_repeated() {
    let sim = Simulator::start(vcd::Config::default()).unwrap();
    for config in [login(&sim).password("marker"), settings(&sim).api_token("marker")] {
        assert!(!format!("{config:?}").contains("marker"));
        let error = refusal(config);
        assert_says(&error, &["the login to the organization \"acme\" was refused"]);
        assert!(!error.contains("marker"));
    }
    block_on(async {
        let client = Client::connect(&login(&sim)).await.unwrap();
        let logins = When::request("POST", "/cloudapi/1.0.0/sessions").always();
        let refused = sim.inject(logins, Fault::status(401, ""));
        sim.expire_sessions();
        assert!(client.catalogs().await.is_err() && client.vdcs().await.is_err());
        assert_eq!(refused.hits(), 1);
    });
}

#[test]
fn the_variables_are_those_of_the_terraform_provider() {
    let sim = simulator();
    let connects =
        |more: &[(&str, &str)]| block_on(Client::connect(&from_variables(&sim, more))).is_ok();
    assert!(connects(&[("VCD_API_TOKEN", "")]));
    assert!(connects(&[
        ("VCD_PASSWORD", "wrong"),
        ("VCD_TOKEN", "wrong"),
        ("VCD_API_TOKEN", sim.api_token())
    ]));
    assert!(connects(&[("VCD_API_TOKEN", "wrong"), ("VCD_AUTH_TYPE", "integrated")]));
    assert!(connects(&[("VCD_URL", &sim.endpoint().replace("/api", "/tenant/acme/vdcs?x#y"))]));

    for (name, value, words) in [
        ("VCD_ALLOW_UNVERIFIED_SSL", "false", "VCD_CA_FILE"),
        ("VCD_ALLOW_UNVERIFIED_SSL", "maybe", "not true or false"),
        ("VCD_MAX_RETRY_TIMEOUT", "4m", "not a number of seconds"),
        ("VCD_AUTH_TYPE", "saml_adfs", "is not supported"),
        ("VCD_SYS_ORG", "System", "account of the tenant"),
        ("VCD_URL", "", "URL is not set"),
        ("VCD_URL", &sim.endpoint().replace("https", "http"), "must start with https://"),
        ("VCD_PASSWORD", "", "but no password"),
        ("VCD_SA_TOKEN_FILE", "no-such-file.json", "cannot read the token file no-such-file.json"),
    ] {
        assert_says(refusal(from_variables(&sim, &[(name, value)])), &[words]);
    }
}

#[test]
fn a_private_ca_can_be_a_file() {
    let (sim, file) = (simulator(), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, sim.ca_pem()).unwrap();
    let more =
        [("VCD_ALLOW_UNVERIFIED_SSL", "false"), ("VCD_CA_FILE", file.path().to_str().unwrap())];
    assert_eq!(outlive_session(&sim, &from_variables(&sim, &more)), Ok(1));
}

#[test]
fn the_version_is_negotiated() {
    for (newest, used) in [("37.0", "37.0"), ("39.0", "37.1")] {
        let sim = Simulator::start(vcd::Config::default().api_version(newest)).unwrap();
        outlive_session(&sim, &login(&sim)).unwrap();
        assert_eq!(sim.api_versions_used(), [used]);
    }
    let old = Simulator::start(vcd::Config::default().api_version("36.0")).unwrap();
    assert_says(refusal(login(&old)), &["36.0", "Cloud Director 10.4"]);
}

#[test]
fn the_vdc_may_be_left_out_only_if_there_is_one() {
    let mut lab = Lab::new();
    lab.provider = CloudDirector::from(from_variables(&lab.sim, &[("VCD_VDC", "")]));
    assert_eq!(lab.plan(&only(lab.vm())).summary().add, 1);

    let mut lab = Lab::with(vcd::Config::default().vdcs(["one", "two"]));
    for (name, words) in [("", "no VDC is chosen"), ("three", "no VDC \"three\"")] {
        lab.provider = CloudDirector::from(from_variables(&lab.sim, &[("VCD_VDC", name)]));
        assert_says(lab.refusal(&only(lab.vm())), &[words, "\"one\", \"two\""]);
    }
}

#[test]
fn the_request_log_holds_no_secret() {
    let (mut lab, folder) = (Lab::new(), tempfile::tempdir().unwrap());
    let path = folder.path().join("requests.log");
    let by_variables =
        [("VCD_API_LOGGING", "true"), ("VCD_API_LOGGING_FILE", path.to_str().unwrap())];
    let with_bodies = settings(&lab.sim).api_token(lab.sim.api_token());
    let with_bodies = with_bodies.request_log(RequestLog::open(&path).unwrap().with_bodies());
    for config in [from_variables(&lab.sim, &by_variables), with_bodies] {
        lab.provider = CloudDirector::from(config);
        let vm = lab
            .vm()
            .customization(Customization::on().admin_password("marker").initscript("marker"));
        lab.apply(&only(vm.guest_property(Entry::new("user-data", "marker"))));
        lab.destroy_all();
    }
    let log = std::fs::read_to_string(&path).unwrap();
    assert_eq!(log.lines().count() as u64, lab.sim.request_count());
    for secret in ["marker", lab.sim.password(), lab.sim.api_token(), "Bearer ", "Basic "] {
        assert!(!log.contains(secret), "{secret}");
    }
}
