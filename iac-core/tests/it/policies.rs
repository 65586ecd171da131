//! Policies, in tests and before an apply.

use iac_core::prelude::*;
use iac_core::testing;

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
