use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures_util::future::join_all;
use pve_client::api::Client;
use serde_json::json;
use tokio::sync::Barrier;

use super::server::{Server, Step, TOKEN, advance, on};

const NEXT_ID: &str = "GET /cluster/nextid";
const START: &str = "POST /nodes/a/qemu/100/status/start";

fn login(password: &str) -> Step {
    on(format!("POST /access/ticket username=a%40pve&password={password}")).without("cookie")
}

fn grant(step: Step, ticket: &str) -> Step {
    let csrf = format!("csrf-{ticket}");
    step.data(json!({"username": "a@pve", "ticket": ticket, "CSRFPreventionToken": csrf}))
}

fn holding(request: &str, ticket: &str) -> Step {
    on(request).with("cookie", &format!("PVEAuthCookie={ticket}")).without("authorization")
}

fn read(ticket: &str) -> Step {
    holding(NEXT_ID, ticket).without("csrfpreventiontoken").data(json!(100))
}

fn refuse(step: Step) -> Step {
    step.raw("401 Authentication failed!", "")
}

async fn logged_in(server: &Server) -> Client {
    Client::connect(&server.config().login("a@pve", "pw")).await.unwrap()
}

#[tokio::test]
async fn a_token_is_sent_alone_and_a_401_is_final() {
    let step = on(START).with("authorization", &format!("PVEAPIToken={TOKEN}")).without("cookie");
    let server = Server::start([refuse(step)]).await;
    let client = server.client().await;
    assert_eq!(client.user(), Some("ci@pve!t"));
    let error = client.vm("a", 100).start().await.unwrap_err();
    assert!(error.is_unauthenticated() && !error.is_uncertain());
}

#[tokio::test]
async fn a_refused_write_is_sent_again_with_a_new_ticket() {
    let server = Server::start([
        grant(login("pw"), "one"),
        refuse(holding(START, "one").with("csrfpreventiontoken", "csrf-one")),
        grant(login("pw"), "two"),
        holding(START, "two").with("csrfpreventiontoken", "csrf-two").task(),
    ])
    .await;
    assert_eq!(logged_in(&server).await.vm("a", 100).start().await.unwrap().node(), "pve2");
}

#[tokio::test]
async fn concurrent_refusals_share_one_login_even_if_it_fails() {
    for succeeds in [true, false] {
        let all_sent = Arc::new(Barrier::new(5));
        let mut steps = vec![grant(login("pw"), "one")];
        steps.extend(vec![refuse(holding(NEXT_ID, "one")).after(&all_sent); 5]);
        if succeeds {
            steps.push(grant(login("pw"), "two"));
            steps.extend(vec![read("two"); 5]);
        } else {
            steps.push(refuse(login("pw")));
        }
        let server = Server::start(steps).await;
        let client = logged_in(&server).await;
        let outcomes = join_all((0..5).map(|_| client.next_vmid())).await;
        assert!(outcomes.iter().all(|outcome| outcome.is_ok() == succeeds), "{outcomes:?}");
    }
}

#[tokio::test]
async fn a_lost_login_does_not_make_the_write_uncertain() {
    let mut steps = vec![grant(login("pw"), "one"), refuse(on(START))];
    steps.extend(vec![login("pw"); 3]);
    let server = Server::start(steps).await;
    assert!(!logged_in(&server).await.vm("a", 100).start().await.unwrap_err().is_uncertain());
}

#[tokio::test]
async fn a_ticket_is_renewed_with_itself_and_kept_if_that_fails() {
    let server = Server::start([
        grant(login("pw"), "one"),
        read("one"),
        login("one").fail(500, "cluster not ready"),
        read("one"),
        read("one"),
        grant(login("one"), "two"),
        read("two"),
        read("two"),
    ])
    .await;
    let client = logged_in(&server).await;
    for minutes in [50, 20, 0, 2, 50] {
        advance(Duration::from_secs(minutes * 60)).await;
        assert_eq!(client.next_vmid().await.unwrap(), 100);
    }
}

#[tokio::test]
async fn a_given_ticket_is_renewed_by_its_own_age() {
    let issued = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() - 90 * 60;
    let server = Server::start([
        grant(login(&format!("PVE%3Aa%40pve%3A{issued:08X}%3A%3Aa%2Bb")), "two"),
        refuse(holding(NEXT_ID, "two")),
    ])
    .await;
    let config = server.config().ticket(format!("PVE:a@pve:{issued:08X}::a+b"), "csrf");
    let client = Client::connect(&config).await.unwrap();
    assert_eq!(client.user(), Some("a@pve"));
    assert!(client.next_vmid().await.unwrap_err().is_unauthenticated());
}

#[tokio::test]
async fn a_second_factor_answers_the_challenge_once() {
    let challenge = login("pw").data(json!({"username": "a@pve", "ticket": "half", "NeedTFA": 1}));
    let server = Server::start([
        challenge.clone(),
        challenge,
        grant(login("totp%3A123456&tfa-challenge=half"), "one"),
        refuse(holding(NEXT_ID, "one")),
    ])
    .await;
    let config = server.config().login("a@pve", "pw");
    let error = Client::connect(&config).await.unwrap_err();
    assert!(error.is_unauthenticated() && error.to_string().contains("PROXMOX_VE_OTP"));

    let client = Client::connect(&config.otp("123456")).await.unwrap();
    assert!(client.next_vmid().await.unwrap_err().is_unauthenticated());
}
