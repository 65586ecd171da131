//! Imports, declared and by a call.

use std::sync::{Arc, Mutex};

use iac_core::prelude::*;
use iac_core::store::MemoryStore;
use iac_core::{Event, PlanOptions};

use crate::harness::*;
use crate::platform::{Fault, Network, ServerBuilder};

fn made_by_hand() -> ServerBuilder {
    server("web").image("rocky").first_boot("setup.sh").password("hunter2-secret")
}

/// A cloud that has what `stack` declares, and a state that knows nothing of it.
async fn unmanaged(stack: impl Stack) -> Site {
    Site { store: MemoryStore::new(), ..Site::with(stack).await }
}

fn importing(web: ServerBuilder, id: &'static str) -> impl Stack + Clone {
    move |s: &Scope| {
        s.import(&s.resource("web", web.clone()), id);
        Ok(())
    }
}

#[tokio::test(start_paused = true)]
async fn an_import_takes_unreported_fields_as_declared_and_then_does_nothing() {
    let site = unmanaged(only(made_by_hand().memory(512).disk(disk("a", 8)))).await;
    let stack = importing(made_by_hand(), "srv-1");
    let plan = site.plan(stack.clone()).await;
    assert_has(
        &plan,
        &[
            "# cloud_server.web will be imported\n  # (imported from \"srv-1\")",
            "Plan: 1 to import, 0 to add, 0 to change, 0 to destroy.",
        ],
    );

    let heard = Arc::new(Mutex::new(Vec::new()));
    let sink = heard.clone();
    let engine = site.engine(stack).listener(move |event| {
        if let Event::Imported { address, id, .. } = event {
            sink.lock().unwrap().push(format!("{address} {id}"));
        }
    });
    assert_eq!(site.converge(&engine).await.summary().import, 1);
    assert!(site.cloud.changes().is_empty() && !site.stored().await.contains("hunter2"));
    assert_eq!(*heard.lock().unwrap(), ["cloud_server.web srv-1"]);

    site.apply(importing(made_by_hand().password("another-secret"), "srv-1")).await;
    assert_eq!(site.cloud.changes(), ["update web"]);
    assert!(!site.cloud.questions().iter().any(|question| question.starts_with("import")));
    let web = site.cloud.server("web");
    assert_eq!((web.memory, web.disks.len()), (Some(512), 1), "these were never declared");
}

#[tokio::test(start_paused = true)]
async fn a_difference_is_updated_and_a_failure_does_not_lose_the_import() {
    let site = unmanaged(only(made_by_hand())).await;
    let stack = importing(made_by_hand().cores(4), "srv-1");
    assert_has(site.plan(stack.clone()).await, &["1 to import, 0 to add, 1 to change", "1 -> 4"]);
    site.cloud.fail("update", Fault::Refuse);
    site.apply_error(stack.clone()).await;
    let plan = site.plan(stack).await;
    let fields = plan.resource("cloud_server.web").unwrap().fields();
    assert_eq!((plan.summary().import, fields.len()), (0, 1));
}

#[tokio::test(start_paused = true)]
async fn an_import_replaces_only_when_told_to() {
    let site = unmanaged(only(made_by_hand())).await;
    let stack = importing(server("web"), "srv-1");
    assert_has(
        site.plan_error(stack.clone()).await,
        &["importing it would replace it", r#"image is "rocky", and is declared as "debian""#],
    );
    assert!(site.engine(only(server("web"))).import("cloud_server.web", "srv-1").await.is_err());
    site.run_with(PlanOptions::new().replace("cloud_server.web"), stack).await;
    assert_eq!(site.cloud.changes(), ["delete web", "create web"]);
}

#[tokio::test(start_paused = true)]
async fn members_and_their_references_are_imported_together() {
    let stack = |imports: bool| {
        move |s: &Scope| {
            let lan = s.resource("lan", Network::builder().name("lan"));
            let web = s.for_each("web", ["a", "b"], |name, _| server(name).network(lan.id()));
            if imports {
                s.import(&lan, "lan");
                s.import(web.get("a")?, "srv-2");
                s.import(web.get("b")?, "srv-3");
                assert_eq!(s.known(lan.id())?.0, "net-1");
            }
            Ok(())
        }
    };
    let site = unmanaged(stack(false)).await;
    let (plan, applied) = site.run_with(PlanOptions::new(), stack(true)).await;
    assert_eq!((plan.summary().import, applied.summary()), (3, plan.summary()));
    assert!(site.cloud.changes().is_empty());
    site.apply(nothing).await;
    site.cloud.assert_order(&["delete b", "delete lan"]);
}

#[tokio::test(start_paused = true)]
async fn an_object_that_is_managed_already_is_refused() {
    let site = Site::with(only(server("web"))).await;
    let again = |s: &Scope| {
        s.import(&s.resource("twin", server("web")), "srv-1");
        Ok(())
    };
    // The plan would otherwise import it, and destroy it under its old address.
    assert_has(site.plan_error(again).await, &["already managed as cloud_server.web", "moved"]);
    let error = site.engine(again).import("cloud_server.twin", "srv-1").await.unwrap_err();
    assert_has(error, &["already managed as cloud_server.web"]);

    let site = Site { store: MemoryStore::new(), ..site };
    let twice = move |s: &Scope| again(s).and(importing(server("other"), "srv-1")(s));
    assert_has(site.plan_error(twice).await, &["Two addresses cannot share"]);
}

#[tokio::test(start_paused = true)]
async fn bad_imports_name_their_cause() {
    let site = Site::new();
    let error = site.plan_error(importing(server("web"), "web")).await;
    assert_has(error, &["nothing to import under the id \"web\"", "`srv-NUMBER`", "imports.rs"]);
    assert_has(site.plan_error(importing(server("web"), " ")).await, &["id to import is empty"]);
    let twice = |s: &Scope| {
        let web = s.resource("web", server("web"));
        s.import(&web, "a");
        s.import(&web, "b");
        Ok(())
    };
    assert_has(site.plan_error(twice).await, &["imported twice"]);
    let destroy = site.engine(importing(server("web"), "web")).plan_destroy().await.unwrap();
    assert!(destroy.is_empty());
}

#[tokio::test(start_paused = true)]
async fn the_call_records_one_object_and_nothing_else() {
    let site = unmanaged(only(made_by_hand())).await;
    let engine = site.engine(|s: &Scope| {
        let lan = s.resource("lan", Network::builder().name("lan"));
        let web = s.depends_on(&lan).prevent_destroy().resource("web", made_by_hand().cores(2));
        s.output("id", web.id());
        Ok(())
    });
    let error = engine.import("cloud_server.wbe", "srv-1").await.unwrap_err();
    assert_has(error, &["declares no resource cloud_server.wbe", "cloud_server.web"]);

    site.cloud.world().log.clear();
    let applied = engine.import("cloud_server.web", "srv-1").await.unwrap();
    assert_eq!((applied.summary().import, applied.state().outputs().count()), (1, 0));
    assert!(site.cloud.changes().is_empty() && !site.stored().await.contains("hunter2"));
    assert_eq!(site.addresses().await, ["cloud_server.web"]);
    assert_has(site.plan_error(nothing).await, &["prevent_destroy"]);

    let plan = engine.plan().await.unwrap();
    assert_eq!(actions(&plan), ["Create cloud_network.lan", "Update cloud_server.web"]);
    assert_eq!(plan.resource("cloud_server.web").unwrap().fields().len(), 1);
    assert_has(engine.import("cloud_server.web", "srv-1").await.unwrap_err(), &["already has"]);
}

#[tokio::test(start_paused = true)]
async fn a_saved_import_is_stale_under_another_id() {
    let site = unmanaged(only(server("web"))).await;
    let file = saved(&site.plan(importing(server("web"), "srv-1")).await);
    let copy = site.cloud.server("web");
    site.cloud.world().servers.insert("alias".into(), copy);
    let error = site.engine(importing(server("web"), "alias")).apply_saved(&file).await;
    assert_has(error.unwrap_err(), &["stale", "what is imported or adopted"]);
}
