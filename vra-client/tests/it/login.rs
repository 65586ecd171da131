//! Each way of logging in, and staying logged in.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::future::join_all;
use iac_core::prelude::*;
use iac_sim::vra::{Config, Quirk};
use iac_sim::{Fault, When};
use serde_json::json;
use vra_client::api::{self, Client};

use crate::lab::{Lab, Origin, platform};

fn logins(lab: &Lab) -> usize {
    let is_login = |path: &str| path == "/iaas/api/login" || path.ends_with("/token");
    lab.exchanges().iter().filter(|e| is_login(&e.path) && e.status == Some(200)).count()
}

async fn works(config: &api::Config) -> Client {
    let client = Client::connect(config).await.unwrap();
    assert_eq!(client.projects().await.unwrap()[0].spec.name, "platform");
    client
}

async fn refusal(config: api::Config) -> api::Error {
    Client::connect(&config).await.unwrap_err()
}

with_and_without_quirks!(each_credential_works_on_vra_8, vcf_automation_logs_in_and_renews);

async fn each_credential_works_on_vra_8(config: Config) {
    let lab = Lab::start(config);
    let base = || lab.without_credentials();
    works(&base().refresh_token(format!("\u{feff}{}\r\n", lab.refresh_token()))).await;
    works(&base().access_token(format!("Bearer {}", lab.access_token()))).await;
    works(&base().login(lab.username(), lab.password())).await;
    works(&base().login(lab.username(), lab.password()).domain(lab.domain())).await;
}

async fn vcf_automation_logs_in_and_renews(config: Config) {
    let lab = Lab::start(config.vcf_automation("acme"));
    let client = works(&lab.config().organization("acme")).await;
    for _ in 0..2 {
        lab.expire_sessions();
        client.projects().await.unwrap();
    }
    assert_eq!(logins(&lab), 3);
}

#[tokio::test]
async fn the_variables_of_the_terraform_provider_are_enough() {
    for config in [Config::default(), Config::default().vcf_automation("acme")] {
        let lab = Lab::start(config);
        let env: HashMap<_, _> = lab.env().into_iter().collect();
        works(&api::Config::from_lookup(|name| env.get(name).cloned())).await;
    }
}

#[tokio::test]
async fn a_rotated_refresh_token_is_used_next_and_saved_in_its_file() {
    let lab =
        Lab::start(Config::default().vcf_automation("acme").quirk(Quirk::RotatingRefreshToken));
    let client = works(&lab.config().organization("acme")).await;
    lab.expire_sessions();
    client.projects().await.unwrap();

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, lab.refresh_token() + "\n").unwrap();
    let config = lab.without_credentials().organization("acme").refresh_token_file(file.path());
    for _ in 0..2 {
        works(&config).await;
        assert_eq!(std::fs::read_to_string(&file).unwrap(), lab.refresh_token());
    }
}

#[tokio::test]
async fn refused_logins_say_what_to_check_and_show_no_secret() {
    let lab = Lab::unlogged(Config::default());
    let token = refusal(lab.without_credentials().refresh_token("marker-token")).await;
    assert_holds!(token, "the login was refused", "Check the refresh token");
    let password = refusal(lab.without_credentials().login("iac", "marker-password")).await;
    assert_holds!(password, "the login was refused", "VRA_DOMAIN");
    for error in [token, password] {
        assert!(error.is_unauthenticated() && !error.to_string().contains("marker"), "{error}");
    }

    let lab = Lab::unlogged(Config::default().vcf_automation("acme"));
    assert_holds!(refusal(lab.config()).await, "VCFA_ORGANIZATION");
    assert_holds!(refusal(lab.config().organization("System")).await, "tenant organisation");
    assert_holds!(refusal(lab.config().organization("other")).await, "the login was refused");
}

#[tokio::test]
async fn an_unknown_certificate_is_refused_with_advice() {
    let lab = Lab::unlogged(Config::default());
    let config = api::Config::new().endpoint(lab.endpoint()).refresh_token(lab.refresh_token());
    assert_holds!(refusal(config).await, "is not trusted", "VRA_CA_FILE");
}

#[tokio::test]
async fn many_refused_calls_share_one_new_login() {
    let lab = Lab::start(Config::default());
    let client = lab.client().await;
    lab.expire_sessions();
    assert!(join_all((0..8).map(|_| client.projects())).await.iter().all(Result::is_ok));
    assert_eq!(logins(&lab), 2);
}

#[tokio::test]
async fn a_token_is_renewed_by_age_and_kept_if_that_fails() {
    let lab = Lab::start(Config::default());
    let client = works(&lab.config().renew_after(Duration::ZERO)).await;
    assert_eq!(logins(&lab), 2);
    lab.inject(When::request("POST", "/iaas/api/login").always(), Fault::status(503, "down"));
    client.projects().await.unwrap();
}

#[tokio::test]
async fn an_access_token_that_expires_says_what_would_last() {
    let lab = Lab::start(Config::default());
    let client = works(&lab.without_credentials().access_token(lab.access_token())).await;
    lab.expire_sessions();
    assert_holds!(client.projects().await.unwrap_err(), "401", "refresh token");
}

#[tokio::test]
async fn another_organisation_is_not_read_as_everything_gone() {
    let stack = Origin::Inline.stack(json!({"vmCount": 1}));
    let lab = Lab::start(Config::default());
    lab.apply(stack.clone()).await;

    let other = Lab::start(Config::default());
    let error = lab.engine_with(other.config().into(), stack).plan().await.unwrap_err();
    assert_holds!(error, "another platform", lab.org_id(), other.org_id());
}

#[tokio::test]
async fn nor_is_a_user_who_sees_no_project() {
    let lab = Lab::start(Config::default());
    let stack = |s: &Scope| {
        let project = platform(s);
        s.resource(
            "web",
            vra_client::Blueprint::builder()
                .name("web")
                .project_id(project)
                .content(crate::lab::WEB),
        );
    };
    lab.apply(stack).await;
    lab.set_roles([iac_sim::vra::Role::AssemblerUser, iac_sim::vra::Role::BrokerUser]);
    lab.edit_project("platform", json!({"members": [], "administrators": []})).unwrap();
    let error = lab.engine(|_: &Scope| {}).plan_destroy().await.unwrap_err();
    assert_holds!(error, "vra_blueprint.web", "project");
    assert_eq!(lab.state().await.addresses().len(), 1);
}
