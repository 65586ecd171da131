//! State on a server of Terraform's `http` backend.

pub(super) mod config;
mod server;

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value as Json;

use self::server::Server;
use super::{Lease, LockInfo, Store, Stored, address};
use crate::http::Retry;
use crate::{Context, Error, Result};

const WRITE_ATTEMPTS: u32 = 4;

#[derive(Clone)]
struct HttpStore(Arc<Server>);

impl HttpStore {
    /// The protocol can ask who holds the lock only by asking for it.
    async fn holder(&self) -> Result<Option<LockInfo>> {
        let asking = LockInfo::new("force-unlock");
        let holder = self.0.lock(&asking).await?;
        if holder.is_none() {
            self.0.unlock(&asking).await.map_err(|error| asking.may_remain(error))?;
        }
        Ok(holder)
    }
}

impl fmt::Display for HttpStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        address::public_part(&self.0.state.url).fmt(f)
    }
}

#[async_trait]
impl Store for HttpStore {
    async fn read(&self) -> Result<Stored> {
        let snapshot = self.0.get().await.context(format_args!("cannot read {self}"))?;
        Ok(Stored::new(snapshot, Vec::new()))
    }

    async fn lock(&self, info: &LockInfo) -> Result<Box<dyn Lease>> {
        let explain =
            |error: Error| if error.is_uncertain() { info.may_remain(error) } else { error };
        match self
            .0
            .lock(info)
            .await
            .map_err(explain)
            .context(format_args!("cannot lock {self}"))?
        {
            None => Ok(Box::new(HttpLease { store: self.clone(), info: info.clone(), seen: None })),
            Some(holder) => Err(LockInfo::contention(Some(&holder))),
        }
    }

    async fn force_unlock(&self, id: &str) -> Result<()> {
        let doing = format!("cannot unlock {self}");
        let mut holder = self.holder().await.context(&doing)?;
        // A server that does not say who holds the lock is left to judge the id.
        if let Some(unknown) = holder.as_mut().filter(|holder| holder.id.is_empty()) {
            *unknown = LockInfo { id: id.to_owned(), ..LockInfo::new("force-unlock") };
        }
        LockInfo::check_id(holder.as_ref(), id, self)?;
        self.0.unlock(&holder.unwrap_or_default()).await.context(doing)
    }
}

struct HttpLease {
    store: HttpStore,
    info: LockInfo,
    /// The snapshot as we last read or wrote it.
    seen: Option<Vec<u8>>,
}

impl HttpLease {
    /// Not every server checks the id that comes with a write or an unlock.
    ///
    /// This takes back a lock that was freed by force and that nobody else wants, which is safe as
    /// long as the state is unchanged.
    async fn confirm_lock(&self) -> Result<()> {
        match self.store.0.lock(&self.info).await? {
            Some(holder) if !holder.id.is_empty() => Err(holder.took_over()),
            _ => Ok(()),
        }
    }

    /// Whether `snapshot` is still to be written. It fails if that is no longer safe.
    async fn is_due(&self, snapshot: &[u8]) -> Result<bool> {
        self.confirm_lock().await?;
        let current = self.store.0.get().await?;
        if is_same(&current, snapshot) {
            return Ok(false);
        }
        match &self.seen {
            Some(seen) if !is_same(&current, seen) => {
                Err(LockInfo::lost("something else has written the state"))
            }
            _ => Ok(true),
        }
    }

    async fn replace(&self, snapshot: &[u8]) -> Result<()> {
        let mut backoff = Retry::new().attempts(WRITE_ATTEMPTS).start();
        let mut failure: Option<Error> = None;
        // After a failure, looking again tells a lost reply and a lost lock from a refusal.
        while self.is_due(snapshot).await? {
            if let Some(error) = failure
                && !(error.is_uncertain() && backoff.attempts() < WRITE_ATTEMPTS)
            {
                return Err(error);
            }
            let Err(error) = self.store.0.put(snapshot, &self.info.id).await else { break };
            if error.is_uncertain() && !backoff.pause().await {
                return Err(error);
            }
            failure = Some(error);
        }
        Ok(())
    }
}

/// A server may keep the JSON and not its spelling.
fn is_same(one: &[u8], other: &[u8]) -> bool {
    let json = |bytes| serde_json::from_slice::<Json>(bytes).ok();
    one == other || json(one).is_some_and(|one| Some(one) == json(other))
}

#[async_trait]
impl Lease for HttpLease {
    async fn read(&mut self) -> Result<Stored> {
        let stored = self.store.read().await?;
        self.seen = Some(stored.snapshot().to_vec());
        Ok(stored)
    }

    async fn write(&mut self, snapshot: Vec<u8>) -> Result<()> {
        self.replace(&snapshot).await.context(format_args!("cannot write {}", self.store))?;
        self.seen = Some(snapshot);
        Ok(())
    }

    async fn release(self: Box<Self>) -> Result<()> {
        let unlock = async {
            self.confirm_lock().await?;
            let Err(error) = self.store.0.unlock(&self.info).await else { return Ok(()) };
            // GitLab refuses an unlock that was repeated because its reply was lost.
            match self.store.holder().await {
                Ok(None) => Ok(()),
                Ok(Some(holder)) if !holder.id.is_empty() && holder.id != self.info.id => Ok(()),
                _ => Err(error),
            }
        };
        let released = unlock.await.map_err(|error| self.info.may_remain(error));
        released.context(format_args!("cannot unlock {}", self.store))
    }
}
