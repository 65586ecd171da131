//! What the cloud holds, what it was asked, and how it can be made to fail.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use iac_core::{Error, Result};
use tokio::sync::Notify;

use super::{Network, Server, Volume};

/// How long a change takes, on the tests' paused clock.
const LATENCY: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// The request is refused, and has no effect.
    Refuse,
    /// The request takes effect, and its reply is lost.
    LoseReply,
    /// The run dies before the request arrives.
    DieBefore,
    /// The run dies once the request has taken effect.
    DieAfter,
    /// The request takes effect, and no reply ever comes.
    Hang,
    Panic,
}

#[derive(Default)]
pub struct World {
    pub name: String,
    pub networks: BTreeMap<String, Network>,
    /// By id.
    pub servers: BTreeMap<String, Server>,
    pub volumes: BTreeMap<String, Volume>,
    pub rules: BTreeMap<String, String>,
    pub active_rules: BTreeMap<String, String>,
    /// The id of the object that each token is stamped on.
    pub stamps: HashMap<String, String>,
    /// How many more times `recover` is told that the work is still running.
    pub busy_answers: usize,
    /// Each change as it starts (`> ..`) and ends (`< ..`), and each question (`? ..`).
    pub log: Vec<String>,
    /// Each strikes once, at the first request whose text starts with it.
    pub faults: Vec<(String, Fault)>,
    /// Strikes at the change with this number, counted down to 0.
    pub countdown: Option<(usize, Fault)>,
    /// The provider's setting for the size of batches.
    pub batch_size: Option<usize>,
    pub last_id: usize,
}

impl World {
    pub fn new_id(&mut self, prefix: &str, token: &str) -> String {
        self.last_id += 1;
        let id = format!("{prefix}-{}", self.last_id);
        self.stamps.insert(token.to_owned(), id.clone());
        id
    }

    pub fn server(&mut self, name: &str) -> Option<&mut Server> {
        self.servers.values_mut().find(|server| server.name == name)
    }

    pub fn is_empty(&self) -> bool {
        self.networks.is_empty()
            && self.servers.is_empty()
            && self.volumes.is_empty()
            && self.active_rules.is_empty()
    }

    fn take_fault(&mut self, request: &str) -> Option<Fault> {
        let at = self.faults.iter().position(|(start, _)| request.starts_with(start))?;
        Some(self.faults.remove(at).1)
    }

    fn count_down(&mut self) -> Option<Fault> {
        let (left, fault) = self.countdown.take()?;
        self.countdown = left.checked_sub(1).map(|left| (left, fault));
        (left == 0).then_some(fault)
    }
}

/// The provider, its connection, and the test's view behind the engine's back.
#[derive(Clone)]
pub struct Cloud {
    world: Arc<Mutex<World>>,
    /// Tells the harness to drop the run where it stands.
    pub death: Arc<Notify>,
}

impl Cloud {
    pub fn named(name: &str) -> Self {
        let world = World { name: name.to_owned(), ..World::default() };
        Self { world: Arc::new(Mutex::new(world)), death: Arc::default() }
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap()
    }

    pub fn fail(&self, request: &str, fault: Fault) {
        self.world().faults.push((request.to_owned(), fault));
    }

    pub fn server(&self, name: &str) -> Server {
        self.world().server(name).expect("the server exists").clone()
    }

    pub fn edit(&self, name: &str, edit: impl FnOnce(&mut Server)) {
        edit(self.world().server(name).expect("the server exists"));
    }

    pub fn server_names(&self) -> Vec<String> {
        let mut names: Vec<_> = self.world().servers.values().map(|s| s.name.clone()).collect();
        names.sort();
        names
    }

    /// The changes since the log was last cleared, in the order in which they started.
    pub fn changes(&self) -> Vec<String> {
        self.logged("> ")
    }

    pub fn questions(&self) -> Vec<String> {
        self.logged("? ")
    }

    /// Fails unless each of `changes` ended before the next one started.
    #[track_caller]
    pub fn assert_order(&self, changes: &[&str]) {
        let log = self.world().log.clone();
        let at = |entry: String| log.iter().position(|logged| *logged == entry);
        for pair in changes.windows(2) {
            let (end, start) = (at(format!("< {}", pair[0])), at(format!("> {}", pair[1])));
            assert!(end.is_some() && end < start, "{pair:?} are not in order: {log:#?}");
        }
    }

    /// The most changes starting with `start` that ever ran at once.
    pub fn most_at_once(&self, start: &str) -> usize {
        let (mut running, mut most) = (0, 0);
        for entry in self.world().log.iter().filter(|entry| entry[2..].starts_with(start)) {
            match &entry[..1] {
                ">" => running += 1,
                "<" => running -= 1,
                _ => {}
            }
            most = most.max(running);
        }
        most
    }

    /// A request that only reads.
    pub fn ask<T>(&self, request: &str, answer: impl FnOnce(&mut World) -> Result<T>) -> Result<T> {
        let mut world = self.world();
        world.log.push(format!("? {request}"));
        match world.take_fault(request) {
            Some(_) => Err(format!("the cloud cannot answer `{request}`").into()),
            None => answer(&mut world),
        }
    }

    /// A request that changes something.
    pub async fn change<T>(
        &self,
        request: String,
        effect: impl FnOnce(&mut World) -> Result<T>,
    ) -> Result<T> {
        let fault = {
            let mut world = self.world();
            world.log.push(format!("> {request}"));
            world.take_fault(&request).or_else(|| world.count_down())
        };
        tokio::time::sleep(LATENCY).await;
        let outcome = match fault {
            Some(Fault::Panic) => panic!("the backend has a bug"),
            Some(Fault::Refuse | Fault::DieBefore) => {
                Err(format!("the cloud refuses to {request}").into())
            }
            _ => effect(&mut self.world()),
        };
        self.world().log.push(format!("< {request}"));
        match fault {
            Some(Fault::LoseReply) => return Err(Error::new("the reply was lost").uncertain()),
            Some(Fault::DieBefore | Fault::DieAfter) => self.death.notify_one(),
            Some(Fault::Hang) => {}
            _ => return outcome,
        }
        std::future::pending().await
    }

    fn logged(&self, mark: &str) -> Vec<String> {
        let world = self.world();
        world.log.iter().filter_map(|entry| entry.strip_prefix(mark)).map(Into::into).collect()
    }
}
