//! Interrupts every request and every state write of a create, an update, a replacement and a
//! destroy. The next apply must end with exactly the declared objects, as the simulator sees them.
//!
//! `cargo test -p crash-tests -- --nocapture` prints the counts. `IAC_SWEEP_SEED` changes
//! which mishap meets which point.

mod failing_store;
mod mishap;
mod platform;
mod proxmox;
#[cfg(unix)]
mod signals;
mod vcd;
mod vra;

use std::collections::BTreeSet;
use std::sync::Arc;

use crash_tests::Stage;
use failing_store::FailingStore;
use iac_core::store::{MemoryStore, Store};
use iac_core::{Engine, Result, Scope};
use mishap::{Mishap, Point};
use platform::Platform;

struct Site<P> {
    platform: Arc<P>,
    store: Arc<dyn Store>,
}

/// Each run has a runtime of its own. Dropping it ends every task at once, as a kill does.
fn run<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work)
}

impl<P: Platform> Site<P> {
    fn before(stage: Stage, store: impl Store) -> Self {
        let site = Self { platform: Arc::new(P::start()), store: Arc::new(store) };
        if stage != Stage::Created {
            run(apply(&site.engine(Stage::Created), Stage::Created)).unwrap();
        }
        site
    }

    fn engine(&self, stage: Stage) -> Engine {
        let platform = self.platform.clone();
        let stack = move |s: &Scope, (): &()| {
            platform.declare(s, stage);
            Ok(())
        };
        Engine::new(stack, ()).store(self.store.clone())
    }
}

async fn apply(engine: &Engine, stage: Stage) -> Result<()> {
    let plan = match stage {
        Stage::Destroyed => engine.plan_destroy().await?,
        _ => engine.plan().await?,
    };
    engine.apply(plan).await.map(drop)
}

/// What an apply without a mishap does.
struct Reference {
    objects: Vec<String>,
    machines_kept: usize,
    requests: u64,
    writes: u64,
}

fn reference<P: Platform>(stage: Stage) -> Reference {
    let site = Site::<P>::before(stage, MemoryStore::new());
    let platform = &site.platform;
    let (objects, machines, earlier) =
        (platform.objects(), platform.machines(), platform.requests());
    let store = FailingStore::sound(site.store.clone());
    run(apply(&site.engine(stage).store(store.clone()), stage)).unwrap();
    assert_ne!(platform.objects(), objects, "{stage:?} changes nothing");
    Reference {
        objects: platform.objects(),
        machines_kept: platform.machines().intersection(&machines).count(),
        requests: platform.requests() - earlier,
        writes: store.writes(),
    }
}

/// Lets `interrupted_run` happen, and checks that the next apply puts everything right.
fn assert_survives<P: Platform>(
    site: &Site<P>,
    stage: Stage,
    reference: &Reference,
    case: &str,
    interrupted_run: impl FnOnce(),
) {
    let platform = &site.platform;
    let old = platform.machines();
    interrupted_run();
    platform.wait_until_idle();
    let begun: BTreeSet<String> = platform.machines().difference(&old).cloned().collect();

    let engine = site.engine(stage);
    run(apply(&engine, stage)).unwrap_or_else(|error| panic!("{case}: {error}"));
    let machines = platform.machines();
    assert_eq!(platform.objects(), reference.objects, "{case}");
    assert!(begun.is_subset(&machines), "{case}: a new machine was built again");
    assert_eq!(old.intersection(&machines).count(), reference.machines_kept, "{case}");
    if stage == Stage::Destroyed {
        assert!(run(engine.state()).unwrap().addresses().is_empty(), "{case}");
    } else {
        let plan = run(engine.plan()).unwrap();
        assert!(plan.is_empty(), "{case}:\n{plan}");
    }
}

/// One of `choices`, by the seed and `number`.
fn pick<T: Copy>(number: u64, choices: &[T]) -> T {
    let seed: u64 = std::env::var("IAC_SWEEP_SEED").map_or(6, |seed| seed.parse().unwrap());
    let mixed = (number ^ seed << 16).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
    choices[mixed as usize % choices.len()]
}

/// Kills a run at each point, and lets one other mishap befall another run there.
fn sweep<P: Platform>(stage: Stage) {
    let reference = reference::<P>(stage);
    let requests = (1..=reference.requests).map(Point::Request);
    let points: Vec<Point> = requests.chain((1..=reference.writes).map(Point::Write)).collect();
    let mut reached = 0;
    for point in &points {
        for mishap in Mishap::chosen(*point) {
            let site = Site::<P>::before(stage, MemoryStore::new());
            assert_survives(&site, stage, &reference, &format!("{mishap:?} at {point:?}"), || {
                reached += usize::from(mishap.befall(&site, stage, *point));
            });
        }
    }
    let Reference { requests, writes, .. } = reference;
    println!(
        "{} {stage:?}: {requests} requests, {writes} writes, {reached} interrupted runs",
        P::NAME
    );
    // Concurrent operations may share a write or a listing, so a run can end before the last points.
    assert!(writes > 1 && 2 * reached >= 3 * points.len());
}

macro_rules! sweeps {
    ($platform:ty) => {
        $crate::sweeps!($platform, create: Created, update: Updated, replace: Replaced, destroy: Destroyed);
    };
    ($platform:ty, $($name:ident: $stage:ident),*) => {$(
        mod $name {
            use super::*;

            #[test]
            fn at_every_point() {
                $crate::sweep::<$platform>(Stage::$stage);
            }

            #[test]
            #[cfg(unix)]
            fn by_real_signals() {
                $crate::signals::sweep::<$platform>(Stage::$stage);
            }
        }
    )*};
}

use sweeps;
