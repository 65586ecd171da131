//! What every platform's simulator shares: HTTPS on loopback, the request log, latency and faults.

mod blob;
mod connection;
mod exchange;
mod fault;
mod message;
mod methods;
pub(crate) mod multipart;
mod rules;
mod tls;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, SystemTime};
use std::{io, thread};

use tokio::sync::oneshot;

pub use exchange::Exchange;
pub use fault::{Fault, Injection, When};

pub(crate) use blob::{Blob, Spool};
pub(crate) use exchange::Recorder;
pub(crate) use message::{Request, Response};
pub(crate) use methods::{settings_methods, traffic_methods};
pub(crate) use rules::{Rules, TaskFaults};
pub(crate) use tls::Identity;

use crate::Error;

/// One simulated API.
pub(crate) trait Platform: Send + Sync + 'static {
    /// The `platform` of each line in the log.
    const NAME: &str;
    /// The start of every path, which patterns and [`Exchange::path`] leave out.
    const BASE_PATH: &str;
    const IDLE_TIMEOUT: Duration;

    /// Acts on a request. `faults` is for the task that it starts, if any.
    fn handle(
        self: Arc<Self>,
        request: &Request,
        faults: TaskFaults,
    ) -> impl Future<Output = Response> + Send;

    /// An injected error, in the platform's own shape.
    fn error(status: u16, message: &str) -> Response;

    /// For a platform whose errors take their shape from the request.
    fn error_for(_request: &Request, status: u16, message: &str) -> Response {
        Self::error(status, message)
    }

    /// Whether the connection ends after a reply with this status, its `served`th.
    fn closes_connection(status: u16, served: u64) -> bool;

    /// A query string or body without its credentials.
    fn redact(text: &str) -> String;
}

/// The settings that mean the same on every platform.
#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub latency: Duration,
    pub log_file: Option<std::path::PathBuf>,
    pub log_to_env_dir: bool,
}

/// Everything that passes between the socket and the platform.
#[derive(Debug)]
pub(crate) struct Traffic {
    latency: Duration,
    pub rules: Rules,
    pub recorder: Recorder,
}

/// A running HTTPS server, which stops when dropped.
#[derive(Debug)]
pub(crate) struct Server {
    pub address: SocketAddr,
    pub traffic: Arc<Traffic>,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    pub fn start<P: Platform>(
        platform: Arc<P>,
        identity: &Identity,
        settings: &Settings,
    ) -> Result<Self, Error> {
        let traffic = Arc::new(Traffic {
            latency: settings.latency,
            rules: Rules::default(),
            recorder: Recorder::open(P::NAME, settings)?,
        });
        Self::listen(platform, identity, traffic).map_err(Error::Start)
    }

    fn listen<P: Platform>(
        platform: Arc<P>,
        identity: &Identity,
        traffic: Arc<Traffic>,
    ) -> io::Result<Self> {
        let tls = identity.acceptor();
        let (stop, stopped) = oneshot::channel();
        let (report, started) = std::sync::mpsc::channel();
        let served = Arc::clone(&traffic);

        // The runtime is made and dropped on this thread, so the caller may be inside another one.
        let thread =
            thread::Builder::new().name(format!("iac-sim-{}", P::NAME)).spawn(move || {
                let runtime =
                    match tokio::runtime::Builder::new_current_thread().enable_all().build() {
                        Ok(runtime) => runtime,
                        Err(error) => return drop(report.send(Err(error))),
                    };
                runtime.block_on(async {
                    let address = bind().and_then(|listener| {
                        let address = listener.local_addr()?;
                        tokio::spawn(connection::accept(listener, tls, platform, served));
                        Ok(address)
                    });
                    let _ = report.send(address);
                    let _ = stopped.await;
                });
                // A hook that is still blocked must not hold up the test's end.
                runtime.shutdown_background();
            })?;
        let address = started.recv().map_err(io::Error::other)??;
        Ok(Self { address, traffic, running: Some((stop, thread)) })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

fn bind() -> io::Result<tokio::net::TcpListener> {
    let socket = tokio::net::TcpSocket::new_v4()?;
    socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
    socket.listen(1024)
}

/// Locks a mutex even if a test's failed assertion poisoned it.
pub(crate) fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Sleeps, but does not yield for a zero duration: instant work must finish in one poll.
pub(crate) async fn pause(duration: Duration) {
    if !duration.is_zero() {
        tokio::time::sleep(duration).await;
    }
}

/// A new password or token: 64 hexadecimal digits.
pub(crate) fn secret() -> String {
    format!("{}{}", uuid::Uuid::new_v4().simple(), uuid::Uuid::new_v4().simple())
}

/// Such as `2026-03-01T09:30:00.250Z`.
pub(crate) fn timestamp(at: SystemTime) -> String {
    let at = time::UtcDateTime::from(at);
    let (hour, minute, second, milli) = at.as_hms_milli();
    format!("{}T{hour:02}:{minute:02}:{second:02}.{milli:03}Z", at.date())
}
