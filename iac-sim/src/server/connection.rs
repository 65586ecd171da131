//! Accepts connections, and takes each request through latency, faults, the platform and the log.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::CONTENT_TYPE;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;

use super::fault::{Outcome, run_hooks};
use super::{Platform, Request, Response, Traffic, multipart, pause};

/// Bounds memory. Platforms apply their own, smaller limits.
const LARGEST_BODY: usize = 64 << 20;

pub(super) async fn accept<P: Platform>(
    listener: TcpListener,
    tls: TlsAcceptor,
    platform: Arc<P>,
    traffic: Arc<Traffic>,
) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                tokio::spawn(serve(stream, tls.clone(), platform.clone(), traffic.clone()));
            }
            // Out of file descriptors, most likely: some will be closed.
            Err(_) => pause(Duration::from_millis(10)).await,
        }
    }
}

async fn serve<P: Platform>(
    stream: TcpStream,
    tls: TlsAcceptor,
    platform: Arc<P>,
    traffic: Arc<Traffic>,
) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let stream = tls.accept(stream).await?;
    let served = AtomicU64::new(0);
    let service = service_fn(move |request| {
        let served = served.fetch_add(1, Ordering::Relaxed) + 1;
        respond(request, served, platform.clone(), traffic.clone())
    });
    http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(P::IDLE_TIMEOUT)
        .serve_connection(TokioIo::new(stream), service)
        .await
        .map_err(io::Error::other)
}

/// An error makes hyper close the connection without a reply.
async fn respond<P: Platform>(
    request: hyper::Request<Incoming>,
    served: u64,
    platform: Arc<P>,
    traffic: Arc<Traffic>,
) -> io::Result<hyper::Response<Full<Bytes>>> {
    let (head, body) = request.into_parts();
    let content_type = head.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let (body, file) = match content_type.and_then(multipart::boundary) {
        Some(boundary) => multipart::receive(body, boundary).await?,
        None => {
            let body = Limited::new(body, LARGEST_BODY).collect().await;
            (body.map_err(io::Error::other)?.to_bytes(), None)
        }
    };
    let request = Request::new(head, body, file);

    // Spawned, because a server carries on with a request whose client has gone.
    let response = tokio::spawn(exchange(request, platform, traffic)).await?;
    let response = response.ok_or(io::ErrorKind::ConnectionAborted)?;
    let close = P::closes_connection(response.status, served);
    Ok(response.into_http(close))
}

async fn exchange<P: Platform>(
    request: Request,
    platform: Arc<P>,
    traffic: Arc<Traffic>,
) -> Option<Response> {
    let number = traffic.recorder.next_number();
    let plan = traffic.rules.plan(number, &request, P::BASE_PATH);
    pause(traffic.latency.saturating_add(plan.delay)).await;
    run_hooks(plan.hooks).await;

    let response = match plan.outcome {
        None => Some(platform.handle(&request, plan.task).await),
        Some(Outcome { acts, reply }) => {
            if acts {
                platform.handle(&request, plan.task).await;
            }
            reply.map(|(status, message)| P::error_for(&request, status, &message))
        }
    };
    traffic.recorder.record::<P>(number, &request, response.as_ref());
    response
}
