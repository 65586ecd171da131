//! The ways in which a run goes wrong.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use iac_core::Engine;
use iac_sim::{Fault, When};
use tokio::sync::Notify;

use super::failing_store::{FailingStore, Failure};
use super::{Platform, Site, Stage, apply, pick, run};

/// A request or a state write of one run, counted from 1.
#[derive(Clone, Copy, Debug)]
pub enum Point {
    Request(u64),
    Write(u64),
}

#[derive(Clone, Copy, Debug)]
pub enum Mishap {
    /// The run dies with the request on its way, and any task that it starts runs on.
    Kill,
    LostRequest,
    LostReply,
    Status(u16),
    StatusAfterActing(u16),
    ExpiredLogin,
    Store(Failure),
}

impl Mishap {
    /// A kill, and one other mishap.
    pub fn chosen(point: Point) -> [Self; 2] {
        use Mishap::*;
        match point {
            Point::Request(number) => {
                let faults = [
                    LostRequest,
                    LostReply,
                    Status(429),
                    Status(503),
                    StatusAfterActing(502),
                    ExpiredLogin,
                ];
                [Kill, pick(number, &faults)]
            }
            Point::Write(number) => {
                let kills = [Failure::KillBefore, Failure::KillHalfWay, Failure::KillAfter];
                let faults = [Failure::Full, Failure::GoneAfterWriting];
                [pick(number, &kills.map(Store)), pick(number, &faults.map(Store))]
            }
        }
    }

    /// Applies `stage` with this going wrong at `point`. Returns whether the run got that far.
    pub fn befall<P: Platform>(self, site: &Site<P>, stage: Stage, point: Point) -> bool {
        let (platform, death) = (&site.platform, Arc::new(Notify::new()));
        let folder = tempfile::tempdir().unwrap();
        let engine = site.engine(stage).recovery_file(folder.path().join("errored.tfstate"));
        let (Point::Request(number) | Point::Write(number)) = point;
        let when = When::number(platform.requests() + number);
        let (is_dead, wait_until_dead) = mpsc::channel::<()>();
        let injection = match self {
            Self::Store(failure) => {
                let store = FailingStore::new(site.store.clone(), number, failure, death.clone());
                run_until(&engine.store(store.clone()), stage, &death);
                return store.writes() >= number;
            }
            Self::Kill => {
                platform.inject(when.clone(), Fault::slow_task(Duration::from_millis(15)));
                let death = death.clone();
                platform.before(when, move || {
                    death.notify_one();
                    let _ = wait_until_dead.recv();
                })
            }
            Self::LostRequest => platform.inject(when, Fault::lose_request()),
            Self::LostReply => platform.inject(when, Fault::lose_reply()),
            Self::Status(status) => platform.inject(when, Fault::status(status, "not now")),
            Self::StatusAfterActing(status) => {
                platform.inject(when, Fault::status_after_acting(status, "bad gateway"))
            }
            Self::ExpiredLogin => platform.expire_logins(when),
        };
        run_until(&engine, stage, &death);
        drop(is_dead);
        platform.wait_until_idle();
        injection.cancel();
        injection.hits() > 0
    }
}

/// Whether the run fails is left open. It is the next one that must succeed.
fn run_until(engine: &Engine, stage: Stage, death: &Notify) {
    run(async {
        tokio::select! {
            biased;
            () = death.notified() => {}
            _ = apply(engine, stage) => {}
        }
    });
}
