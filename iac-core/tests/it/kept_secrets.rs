//! Secrets that a platform reveals only once.

use iac_core::prelude::*;
use iac_core::{Encryption, PlanOptions};

use crate::harness::*;
use crate::platform::Token;

const VALUE: &str = "revealed-once-1";

fn token(comment: &'static str, in_clear: bool, used: bool) -> impl Stack {
    move |s: &Scope| {
        if in_clear {
            s.store_secrets_in_clear();
        }
        let token = s.resource("ci", Token::builder().name("ci").comment(comment));
        if used {
            s.resource("web", server("web").password(token.value()));
            s.sensitive_output("token", token.value());
        }
        Ok(())
    }
}

#[tokio::test(start_paused = true)]
async fn it_needs_encryption_or_consent_before_anything_is_created() {
    let error = Site::new().plan_error(token("a", false, false)).await;
    assert_has(
        error,
        &["cloud_token.ci", "revealed only once", "IAC_PASSPHRASE", "store_secrets_in_clear"],
    );
}

#[tokio::test(start_paused = true)]
async fn a_later_run_can_use_it_and_nothing_shows_it() {
    let site = Site::with(token("a", true, false)).await;
    site.apply(token("b", true, false)).await;
    site.run_with(PlanOptions::new().refresh_only(true), token("b", true, false)).await;
    let state = site.state().await;
    let attributes = state.attributes("cloud_token.ci").unwrap();
    assert!(!attributes.to_string().contains(VALUE));
    assert_eq!(state.get::<Token>("cloud_token.ci").unwrap().value.unwrap().expose(), VALUE);

    let (plan, applied) =
        site.run_with(PlanOptions::new().refresh(false), token("b", true, true)).await;
    assert!(!format!("{plan}{plan:?}").contains(VALUE));
    assert_eq!(site.cloud.server("web").password.unwrap().expose(), VALUE);
    assert_eq!(applied.state().output("token").unwrap().value::<String>().unwrap(), VALUE);
    assert!(site.plan(token("b", true, true)).await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn decrypting_needs_the_stacks_consent() {
    let (site, key) = (Site::new(), Encryption::key([7; 32]));
    site.converge(&site.engine(token("a", false, true)).encryption(key.clone())).await;
    let error = site.engine(nothing).rekey(Some(&key)).await.unwrap_err();
    assert_has(error, &["cloud_token.ci has a secret that only state holds"]);

    site.converge(&site.engine(token("a", true, true)).encryption(key.clone())).await;
    site.engine(nothing).rekey(Some(&key)).await.unwrap();
    let applied = site.apply(token("a", true, true)).await;
    assert_eq!(applied.state().output("token").unwrap().value::<String>().unwrap(), VALUE);
    assert!(site.cloud.changes().is_empty());
}
