//! Policies, in tests and before an apply.

use std::sync::{Arc, Mutex};

use iac_core::prelude::*;
use iac_core::{Event, testing};

use crate::harness::*;
use crate::platform::Server;

fn modest(plan: &Plan) -> Vec<Diagnostic> {
    let findings = plan.declared::<Server>().filter_map(|(change, server)| match server.cores {
        Known(9..) => Some(change.refuse("more than 8 cores")),
        Known(5..) => Some(change.warn("more than 4 cores")),
        _ => None,
    });
    findings.collect()
}

fn sized(cores: u32) -> impl Stack + Clone {
    move |s: &Scope| {
        s.policy("modest", modest);
        s.resource("web", server("web").cores(cores));
        Ok(())
    }
}

#[tokio::test(start_paused = true)]
async fn one_function_warns_and_refuses_offline_and_online() {
    let offline = |cores| testing::plan(|s, ()| sized(cores)(s), ());
    assert!(offline(4).unwrap().warnings().is_empty());
    offline(5).unwrap().assert_warns("more than 4 cores");
    let refusal = ["cloud_server.web", "more than 8 cores", "policy \"modest\"", "policies.rs"];
    assert_has(offline(9).unwrap_err(), &refusal);

    let site = Site::with(sized(5)).await;
    assert_has(site.apply_error(sized(9)).await, &refusal);
    assert_eq!(site.cloud.server("web").cores, 5);
}

#[tokio::test(start_paused = true)]
async fn a_saved_plan_and_a_destroy_are_judged_too() {
    let site = Site::with(only(server("web"))).await;
    let unpoliced = saved(&site.plan(only(server("web").cores(9))).await);
    assert_has(site.engine(sized(9)).apply_saved(&unpoliced).await.unwrap_err(), &["8 cores"]);

    let keeping = |s: &Scope| {
        s.policy("keep", |plan| {
            let lost = plan.changes().filter(|change| change.is_destructive());
            lost.map(|change| change.refuse("it is Friday")).collect()
        });
        Ok(())
    };
    assert_has(site.destroy(keeping).await.unwrap_err(), &["cloud_server.web", "it is Friday"]);
    assert!(site.cloud.changes().is_empty());
}

#[tokio::test(start_paused = true)]
async fn what_only_reads_is_not_judged() {
    let engine = Site::with(only(server("web"))).await.engine(sized(9));
    engine.validate().unwrap();
    assert_has(engine.import_blocks().await.unwrap(), &["cloud_server.web"]);
}

/// A number of cores that only the apply knows.
fn drawn(s: &Scope, name: &str, cores: u32) -> Value<u32> {
    s.resource(name, RandomId::builder().byte_length(1)).hex().map(move |_| cores)
}

#[tokio::test(start_paused = true)]
async fn a_value_that_the_plan_did_not_know_is_judged_before_it_is_used() {
    let stack = |s: &Scope| {
        s.policy("modest", modest);
        s.resource("big", server("big").cores(drawn(s, "big", 9)));
        s.resource("small", server("small").cores(drawn(s, "small", 5)));
        Ok(())
    };
    let (site, warned) = (Site::new(), Arc::new(Mutex::new(Vec::new())));
    let heard = warned.clone();
    let engine = site.engine(stack).listener(move |event| {
        if let Event::Warning(warning) = event {
            heard.lock().unwrap().push(warning.summary().to_owned());
        }
    });
    let error = site.run(&engine).await.unwrap_err();
    assert_has(error, &["cloud_server.big", "more than 8 cores", "did not know this value"]);
    assert_eq!(site.addresses().await, ["cloud_server.small", "random_id.big", "random_id.small"]);
    assert_eq!(*warned.lock().unwrap(), ["more than 4 cores"]);
}

#[tokio::test(start_paused = true)]
async fn a_refused_replacement_keeps_the_old_object() {
    let site = Site::with(sized(2)).await;
    let stack = |s: &Scope| {
        s.policy("modest", modest);
        s.resource("web", server("web").image("rocky").cores(drawn(s, "cores", 9)));
        Ok(())
    };
    site.plan(stack).await.assert_action("cloud_server.web", Action::Replace);
    assert_has(site.apply_error(stack).await, &["more than 8 cores"]);
    assert_eq!(site.cloud.server("web").cores, 2);
}

#[tokio::test(start_paused = true)]
async fn a_total_counts_what_earlier_steps_have_made_known() {
    let stack = |s: &Scope| {
        s.policy("budget", |plan| {
            let cores = plan.declared::<Server>().filter_map(|(_, it)| it.cores.known().copied());
            Vec::from_iter((cores.sum::<u32>() > 6).then(|| Diagnostic::error("over budget")))
        });
        let first = s.resource("a", server("a").cores(drawn(s, "a", 4)));
        s.depends_on(&first).resource("b", server("b").cores(drawn(s, "b", 4)));
        Ok(())
    };
    let site = Site::new();
    assert_has(site.apply_error(stack).await, &["cloud_server.b", "over budget"]);
    assert_eq!(site.addresses().await, ["cloud_server.a", "random_id.a", "random_id.b"]);
}
