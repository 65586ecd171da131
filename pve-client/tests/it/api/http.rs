//! The shared layer, as another backend would use it.

use std::io::{Read, Seek, SeekFrom, Write};
use std::net::TcpListener;

use iac_core::http::{Body, Client, Method, Options, Request, RequestLog, Response, Verdict};
use url::Url;

use super::server::{Server, on, quick_retry};

fn url(server: &Server) -> Url {
    format!("{}/api2/json/thing", server.url).parse().unwrap()
}

fn client(server: &Server, options: Options) -> Client {
    Client::new(&url(server), &options.insecure(true).retry(quick_retry())).unwrap()
}

#[tokio::test]
async fn a_backend_sends_xml_and_says_what_busy_looks_like() {
    let step = || on("PUT /thing <Vm/>").with("x-key", "marker").with("content-type", "text/xml");
    let server = Server::start([
        step().raw("400 Bad Request", "BUSY_ENTITY"),
        step().raw("202 On Its Way\r\nX-Task: 7", "<Task/>"),
    ])
    .await;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log");
    let client = client(&server, Options::new().log(RequestLog::open(&path).unwrap()));
    let request = Request::new(Method::Put, url(&server))
        .secret_header("X-Key", "marker")
        .body("text/xml", "<Vm/>");
    let judge = |response: &Response| match &*response.text() {
        "BUSY_ENTITY" => Verdict::NotPerformed,
        _ => Verdict::of(response),
    };

    let response = client.send_judged(&request, &judge).await.unwrap();
    assert_eq!((response.status(), response.reason()), (202, "On Its Way"));
    assert_eq!((response.header("X-TASK"), response.body()), (Some("7"), &b"<Task/>"[..]));
    let logged = std::fs::read_to_string(path).unwrap();
    assert_eq!(logged.lines().count(), 2);
    assert!(!logged.contains("marker") && !logged.contains("<Vm/>"), "{logged}");
}

#[tokio::test]
async fn another_origin_is_never_contacted() {
    let (server, elsewhere) = (Server::start([]).await, Server::start([]).await);
    let request = Request::new(Method::Post, url(&elsewhere));
    let error = client(&server, Options::new()).send(&request).await.unwrap_err();
    assert!(!error.is_uncertain() && !error.is_transient());
    assert_eq!(elsewhere.connections(), 0);
}

#[tokio::test]
async fn an_oversized_reply_is_refused() {
    let server = Server::start([on("POST /thing").raw("200 OK", &"x".repeat(101))]).await;
    let client = client(&server, Options::new().max_response_bytes(100));
    let error = client.send(&Request::new(Method::Post, url(&server))).await.unwrap_err();
    assert!(error.to_string().contains("over 100 bytes") && error.is_uncertain(), "{error}");
}

#[tokio::test]
async fn a_bad_header_is_not_sent_or_echoed() {
    let server = Server::start([]).await;
    let request = Request::new(Method::Post, url(&server)).secret_header("X-Key", "marker\r\nA: b");
    let error = client(&server, Options::new()).send(&request).await.unwrap_err();
    assert!(!error.is_uncertain() && !format!("{error:?}").contains("marker"), "{error}");
}

#[tokio::test]
async fn doubt_from_an_early_attempt_is_kept() {
    let busy = on("PUT /thing").raw("429 Slow Down", "");
    let server = Server::start([on("PUT /thing"), busy.clone(), busy]).await;
    let request = Request::new(Method::Put, url(&server)).idempotent(true);
    let error = client(&server, Options::new()).send(&request).await.unwrap_err();
    assert_eq!(error.response().map(Response::status), Some(429));
    assert!(iac_core::Error::from(error).is_uncertain());
}

/// Sends a file of 128 MiB. `meddle` gets the file once its first MiB has arrived.
async fn stream_while(meddle: fn(&std::fs::File)) -> (Result<u16, String>, Vec<u8>) {
    const SIZE: u64 = 128 << 20;
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(SIZE).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url: Url = format!("http://{}/", listener.local_addr().unwrap()).parse().unwrap();
    let body = Body::new().file(file.path(), SIZE).bytes("end");
    let server = tokio::task::spawn_blocking(move || {
        let (mut stream, mut buffer) = (listener.accept().unwrap().0, vec![0; 1 << 20]);
        stream.read_exact(&mut buffer).unwrap();
        meddle(file.as_file());
        let mut tail = Vec::new();
        while let Ok(read @ 1..) = stream.read(&mut buffer) {
            tail.extend(&buffer[read.saturating_sub(8)..read]);
            tail.drain(..tail.len().saturating_sub(8));
            if tail.ends_with(b"end") {
                stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n").unwrap();
                break;
            }
        }
        tail
    });
    let request = Request::new(Method::Post, url.clone()).stream("text/plain", body);
    let outcome = Client::new(&url, &Options::new()).unwrap().send(&request).await;
    (outcome.map(|it| it.status()).map_err(|it| it.to_string()), server.await.unwrap())
}

#[tokio::test]
async fn a_file_is_read_only_as_it_is_sent() {
    let outcome = stream_while(|mut file| {
        file.seek(SeekFrom::End(-5)).unwrap();
        file.write_all(b"late ").unwrap();
    });
    assert_eq!(outcome.await, (Ok(200), b"late end".to_vec()));
}

#[tokio::test]
async fn a_file_that_changes_its_size_is_never_sent_as_if_whole() {
    let (outcome, tail) = stream_while(|file| file.set_len(200 << 20).unwrap()).await;
    assert!(outcome.unwrap_err().contains("no longer has 134217728 bytes"));
    assert!(!tail.ends_with(b"end"));
}
