//! The values that the `random_` resources draw.

use iac_core::prelude::*;

use crate::harness::*;

#[tokio::test(start_paused = true)]
async fn values_follow_their_arguments() {
    let site = Site::with(|s: &Scope| {
        s.store_secrets_in_clear();
        s.count("port", 60, |_| RandomInteger::builder().min(-1).max(1));
        s.resource("any", RandomInteger::builder().min(i64::MIN).max(i64::MAX));
        let pin = RandomString::builder().length(40).upper(false).lower(false).special(false);
        s.resource("pin", pin.min_special(3).override_special("é"));
        s.resource("db", RandomPassword::builder().length(8).min_upper(4).min_numeric(4));
        s.resource("host", RandomPet::builder().length(3).prefix("vm").separator("_"));
        s.resource("id", RandomUuid::builder());
        Ok(())
    })
    .await;
    let state = site.state().await;
    let port = |index| state.get::<RandomInteger>(&format!("random_integer.port[{index}]"));
    let ports: std::collections::BTreeSet<_> = (0..60).map(|at| port(at).unwrap().result).collect();
    assert!(ports.into_iter().eq(-1..=1));
    let count = |text: &str, class: fn(&char) -> bool| text.chars().filter(class).count();
    let pin = state.get::<RandomString>("random_string.pin").unwrap().result;
    assert_eq!((count(&pin, char::is_ascii_digit), count(&pin, |c| *c == 'é')), (37, 3));
    let db = state.get::<RandomPassword>("random_password.db").unwrap().result;
    assert_eq!(
        [char::is_ascii_digit, char::is_ascii_uppercase].map(|it| count(db.expose(), it)),
        [4, 4]
    );
    let host = state.get::<RandomPet>("random_pet.host").unwrap().id;
    assert!(host.starts_with("vm_") && host.split('_').count() == 4, "{host}");
    assert_eq!(state.get::<RandomUuid>("random_uuid.id").unwrap().result.len(), 36);
}

#[tokio::test(start_paused = true)]
async fn impossible_arguments_and_ids_fail_the_plan() {
    let site = Site::new();
    let error = site.plan_error(|s: &Scope| {
        s.resource("a", RandomInteger::builder().min(2).max(1));
        s.resource("b", RandomString::builder().length(2).min_lower(usize::MAX).min_upper(1));
        let none = RandomString::builder().length(2).upper(false).lower(false);
        s.resource("c", none.numeric(false).special(false));
        s.resource("d", RandomPet::builder().length(0));
        s.import(&s.resource("e", RandomInteger::builder().min(1).max(2)), "3,1,2");
        s.import(&s.resource("f", RandomId::builder().byte_length(4)), "not base64");
        Ok(())
    });
    assert_has(
        error.await,
        &[
            "1 is less than `min`",
            "`min_` fields add up to",
            "has to be true",
            "0 is not between 1 and 16",
            "Write RESULT,MIN,MAX",
            "is not the id of a random_id",
        ],
    );
}
