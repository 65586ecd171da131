//! The engine's stages, each on 10,000 `terraform_data` with state in memory.

#[allow(dead_code, reason = "only one of the stacks is used here")]
#[path = "stacks/engine.rs"]
mod stacks;

use criterion::Criterion;
use iac_core::store::MemoryStore;
use iac_core::{Engine, Result, testing};
use serde_json::{Map, json};

const SIZE: usize = 10_000;

fn variables(ram: u32) -> Result<stacks::Vars> {
    let machine = |n| (format!("vm{n}"), json!({ "ip": "192.0.2.1", "ram": ram, "cpus": 2 }));
    Ok(serde_json::from_value(json!({ "vm_list": (0..SIZE).map(machine).collect::<Map<_, _>>() }))?)
}

fn main() -> Result<()> {
    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (small, large) = (variables(2048)?, variables(4096)?);
    let declare = |s: &_, vars: &&stacks::Vars| stacks::flat(s, vars);

    criterion.bench_function("expansion", |timer| {
        timer.iter(|| assert_eq!(testing::plan(declare, &small).unwrap().summary().add, SIZE));
    });
    let before = testing::after(declare, &small)?;
    criterion.bench_function("diff", |timer| {
        timer.iter(|| assert_eq!(before.plan(declare, &large).unwrap().summary().change, SIZE));
    });

    let engine = Engine::new(stacks::flat, small.clone()).store(MemoryStore::new());
    runtime.block_on(async { engine.apply(engine.plan().await?).await })?;
    criterion.bench_function("state reading", |timer| {
        timer
            .iter(|| assert_eq!(runtime.block_on(engine.state()).unwrap().addresses().len(), SIZE));
    });
    // Each of these calls reads the state, changes one flag and writes it whole.
    let (first, mut is_tainted) = (r#"terraform_data.vm["vm0"]"#, false);
    criterion.bench_function("state reading and writing", |timer| {
        timer.iter(|| {
            is_tainted = !is_tainted;
            match is_tainted {
                true => runtime.block_on(engine.taint(first)).unwrap(),
                false => runtime.block_on(engine.untaint(first)).unwrap(),
            }
        });
    });
    criterion.final_summary();
    Ok(())
}
