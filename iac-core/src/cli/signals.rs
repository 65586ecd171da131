//! Ctrl-C and SIGTERM.

use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::Session;
use crate::{Context, Error, Result};

impl Session {
    /// Runs short `work` that takes the lock. One signal ends only the wait for it, since exiting
    /// would leave it held on a server.
    pub(super) async fn to_its_end<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let mut signals = signals()?;
        let stop = async {
            signals.recv().await;
            self.interrupt.raise();
            self.progress.print("\nInterrupted: finishing. Interrupt again to exit at once.\n");
            signals.recv().await;
        };
        tokio::select! {
            outcome = work => outcome,
            () = stop => Err(Error::new("interrupted twice")
                .with_detail("The lock may still be held. See `force-unlock`.")),
        }
    }
}

/// One message for each Ctrl-C or request to terminate.
pub(super) fn signals() -> Result<UnboundedReceiver<()>> {
    let (sender, receiver) = unbounded_channel();
    #[cfg(unix)]
    let sources = {
        use tokio::signal::unix::{SignalKind, signal};
        [signal(SignalKind::interrupt()), signal(SignalKind::terminate())]
    };
    #[cfg(windows)]
    let sources = [tokio::signal::windows::ctrl_c()];
    for source in sources {
        let (mut source, sender) = (source.context("cannot listen for signals")?, sender.clone());
        tokio::spawn(
            async move { while source.recv().await.is_some() && sender.send(()).is_ok() {} },
        );
    }
    Ok(receiver)
}
