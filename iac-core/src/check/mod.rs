//! Whether a stack's platforms and logins are fit for it, found out by reading alone.
//!
//! Start with [`Engine::check`].

mod report;

use std::collections::HashSet;
use std::sync::Arc;

use futures_util::future::join_all;
use indexmap::IndexSet;

pub use self::report::Report;
use crate::backend::Inspection;
use crate::backend::erased::{AnyProvider, Link};
pub use crate::backend::inspection::Platform;
use crate::plan::{Seen, Witness};
use crate::stack::Caller;
use crate::{Diagnostic, Engine, Error, PlanOptions, text};

impl Engine {
    /// Logs in to every declared provider, reads all that a plan would, and asks each platform for
    /// its version and for the login's permissions.
    ///
    /// It takes no lock, writes no state and runs no policy. Every failure goes into the report,
    /// so that none hides another.
    pub async fn check(&self) -> Report {
        let witness = Witness::default();
        let options = PlanOptions { witness: Some(witness.clone()), ..PlanOptions::for_reading() };
        let planned = self.plan_without_lock(&options).await;
        let mut seen = witness.take();
        let mut found: IndexSet<Diagnostic> =
            std::mem::take(&mut seen.problems).into_iter().collect();
        found.extend(planned.map_or_else(Error::into_diagnostics, |plan| plan.warnings));

        // A state that cannot be read ends the plan before the stack function has run.
        let graph = seen.graph.take().unwrap_or_else(|| Arc::new(self.declarations()));
        let troubled: HashSet<&str> = found.iter().filter_map(Diagnostic::address).collect();
        let providers = graph.providers.iter().filter(|(_, (it, _))| !it.is_state_only());
        let inspections = providers.map(|(name, (provider, caller))| {
            let was_refused = troubled.contains(&*format!("provider {name}"));
            inspect(name, provider, caller, &seen, was_refused)
        });
        let (platforms, diagnostics): (Vec<_>, Vec<_>) =
            join_all(inspections).await.into_iter().unzip();
        found.extend(diagnostics.concat());

        let (unreadable_replies, diagnostics) = found.into_iter().partition(|it| {
            let mut parts = it.detail().into_iter().chain([it.summary()]);
            parts.any(text::tells_of_unreadable_reply)
        });
        Report { platforms, unreadable_replies, diagnostics }
    }
}

async fn inspect(
    name: &Arc<str>,
    provider: &Arc<dyn AnyProvider>,
    caller: Caller,
    seen: &Seen,
    was_refused: bool,
) -> (Platform, Vec<Diagnostic>) {
    let own = seen.objects.iter().filter(|object| object.provider == *name);
    let mut inspection = Inspection {
        objects: own.map(|object| (object.type_name, &object.data)).collect(),
        platform: Platform { provider: name.to_string(), ..Platform::default() },
        diagnostics: Vec::new(),
    };
    let link = match seen.links.get(name) {
        Some(link) => Some(link.clone()),
        // Another failed login would bring the account nearer to being locked.
        None if was_refused => None,
        None => inspection.attempt(Link::open(provider.clone(), name).await),
    };
    if let Some(link) = link {
        inspection.platform.is_connected = true;
        let outcome = provider.inspect(&link, &mut inspection).await;
        inspection.attempt(outcome);
    }
    let locate =
        |it: Diagnostic| it.with_address(format_args!("provider {name}")).with_location(caller);
    (inspection.platform, inspection.diagnostics.into_iter().map(locate).collect())
}
