//! Finds out what became of the operations that an earlier run left open.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::Request;
use super::subject::Subject;
use crate::backend::erased::Link;
use crate::backend::{Intent, Recovery};
use crate::data::Data;
use crate::plan::{Existing, Placed};
use crate::state::{ObjectId, OpenIntent};
use crate::{Error, Event, Result};

const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// The object, if there is one. It waits while the platform is still at work.
pub(super) async fn settle(
    request: &Request<'_>,
    subject: &mut Subject<'_>,
    link: &Link,
    open: &OpenIntent,
) -> Result<Option<Data>> {
    let OpenIntent { verb, token, checkpoint } = open.clone();
    let intent = Intent { verb, token, checkpoint, reading: subject.reading.clone() };
    let (started, patience) = (Instant::now(), subject.kind.terms(&subject.stored, verb)?.timeout);
    let mut told = None;
    loop {
        let awaited = match subject.kind.recover(link, &subject.stored, &intent).await? {
            Recovery::Ours(found) => return Ok(Some(found)),
            Recovery::Broken(found) => {
                subject.is_broken = true;
                return Ok(Some(found));
            }
            Recovery::Absent => return Ok(None),
            Recovery::Running(awaited) => {
                format!("waiting for {awaited}, which an earlier run started")
            }
            Recovery::Ambiguous(why) => return Err(unclear(&intent, &why)),
        };
        if started.elapsed() > patience {
            return Err(format!("gave up {awaited}").into());
        }
        if told.replace(awaited.clone()).as_ref() != Some(&awaited) {
            let address = intent.reading.address.clone();
            request.listeners.tell(&Event::Progress { address, message: awaited });
        }
        tokio::time::sleep((started.elapsed() / 10).clamp(FIRST_PAUSE, LONGEST_PAUSE)).await;
    }
}

fn unclear(intent: &Intent, why: &str) -> Error {
    Error::new(format!("an earlier run was interrupted, and its outcome is unclear: {why}"))
        .with_detail("Look at the platform, and remove the object there if that run made it.")
        .with_detail(format!("If this error stays, run `state rm '{}'`.", intent.reading.address))
}

/// Makes an object current again if it was deposed for a replacement that never came to be.
pub(super) fn reinstate(placed: &[Placed<'_>], found: &mut BTreeMap<ObjectId, Arc<Existing>>) {
    for Placed { id, object, .. } in placed {
        if let Some(intent) = &object.notes.intent
            && let deposed = id.deposed_by(&intent.token)
            && let Some((unmade, old)) = found.get(id).cloned().zip(found.get(&deposed).cloned())
            && unmade.now.is_none()
        {
            found.extend([(id.clone(), old), (deposed, unmade)]);
        }
    }
}
