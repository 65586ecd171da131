//! Keeps state during an apply, and makes its changes durable in groups.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use tokio::sync::{Notify, watch};

use crate::state::{ObjectId, Record, State, journal};
use crate::store::Lease;
use crate::sync::lock;
use crate::{Error, Result};

struct Books {
    state: State,
    /// The JSON of each transaction.
    unwritten: Vec<Vec<u8>>,
    /// Counts the transactions so far.
    entered: u64,
    closing: bool,
    /// Whether state has changed in a way that the journal cannot say.
    needs_snapshot: bool,
}

#[derive(Clone, Default)]
struct Progress {
    durable: u64,
    failure: Option<Error>,
}

pub(super) struct Recorder {
    books: Mutex<Books>,
    wake: Notify,
    progress: watch::Sender<Progress>,
}

impl Recorder {
    pub(super) fn new(state: State) -> Arc<Self> {
        Arc::new(Self {
            books: Mutex::new(Books {
                state,
                unwritten: Vec::new(),
                entered: 0,
                closing: false,
                needs_snapshot: false,
            }),
            wake: Notify::new(),
            progress: watch::Sender::default(),
        })
    }

    pub(super) fn with_state<T>(&self, look: impl FnOnce(&State) -> T) -> T {
        look(&lock(&self.books).state)
    }

    /// For when the apply is over.
    pub(super) fn take_state(&self) -> State {
        let state = &mut lock(&self.books).state;
        let objects = std::mem::take(&mut state.objects);
        let mut taken = state.clone();
        taken.objects = objects;
        taken
    }

    /// Enters one transaction. It becomes durable soon, and before any later one.
    pub(super) fn record(&self, mut records: Vec<Record>) {
        let mut books = lock(&self.books);
        records.retain(|record| {
            let is_news = !books.state.holds(record);
            books.state.apply(record.clone());
            is_news
        });
        if records.is_empty() {
            return;
        }
        match journal::transaction(&records) {
            Ok(json) => books.unwritten.push(json),
            Err(error) => self.fail(error),
        }
        books.entered += 1;
        self.wake.notify_one();
    }

    /// As [`record`](Self::record), while the instances `released` leave Terraform's entries in the
    /// same write. It has to be the first transaction.
    pub(super) fn record_adoption(
        &self,
        released: &HashSet<ObjectId>,
        records: Vec<Record>,
    ) -> Result<()> {
        let mut books = lock(&self.books);
        books.state.drop_foreign(released)?;
        records.into_iter().for_each(|record| books.state.apply(record));
        books.needs_snapshot = true;
        books.entered += 1;
        self.wake.notify_one();
        Ok(())
    }

    /// Waits until all that has been entered is durable.
    pub(super) async fn flush(&self) -> Result<()> {
        let entered = lock(&self.books).entered;
        let mut updates = self.progress.subscribe();
        let _ = updates.wait_for(|now| now.durable >= entered || now.failure.is_some()).await;
        self.failure().map_or(Ok(()), Err)
    }

    pub(super) fn failure(&self) -> Option<Error> {
        self.progress.borrow().failure.clone()
    }

    /// Lets [`write_until_closed`](Self::write_until_closed) finish.
    pub(super) fn close(&self) {
        lock(&self.books).closing = true;
        self.wake.notify_one();
    }

    /// Folds a journal that an interrupted run left, so that this run's starts clean.
    pub(super) async fn write_snapshot(&self, lease: &mut dyn Lease) -> Result<u64> {
        let (snapshot, entered) = {
            let mut books = lock(&self.books);
            books.state.serial += 1;
            books.unwritten.clear();
            books.needs_snapshot = false;
            (books.state.encode()?, books.entered)
        };
        lease.write(snapshot).await.map(|()| entered)
    }

    pub(super) async fn write_until_closed(&self, lease: &mut dyn Lease) {
        if let Err(error) = self.write_all(lease).await {
            self.fail(error);
        }
    }

    async fn write_all(&self, lease: &mut dyn Lease) -> Result<()> {
        let (mut durable, mut writer) = (0, None);
        loop {
            let (entered, closing, has_snapshot) = {
                let books = lock(&self.books);
                (books.entered, books.closing, books.state.serial > 0 && !books.needs_snapshot)
            };
            if entered == durable && closing {
                break;
            } else if entered == durable {
                self.wake.notified().await;
            } else if has_snapshot && lease.can_append() {
                let writer = writer.get_or_insert_with(|| self.with_state(journal::Writer::new));
                durable = self.append(lease, writer).await?;
            } else {
                durable = self.write_snapshot(lease).await?;
            }
            self.progress.send_modify(|progress| progress.durable = durable);
        }
        if writer.is_some() {
            self.write_snapshot(lease).await?;
        }
        Ok(())
    }

    async fn append(&self, lease: &mut dyn Lease, writer: &mut journal::Writer) -> Result<u64> {
        let (transactions, entered) = {
            let mut books = lock(&self.books);
            (std::mem::take(&mut books.unwritten), books.entered)
        };
        lease.append(writer.lines(transactions)?).await.map(|()| entered)
    }

    fn fail(&self, error: Error) {
        self.progress.send_modify(|progress| _ = progress.failure.get_or_insert(error));
    }
}
