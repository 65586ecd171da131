//! A web server on loopback that answers one request at a time, and can lose a reply.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};

use percent_encoding::percent_decode_str;

pub struct Request {
    pub method: String,
    pub path: String,
    pub query: BTreeMap<String, String>,
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    fn read(stream: &TcpStream) -> Option<Self> {
        let mut reader = BufReader::new(stream);
        let mut lines =
            (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let first = lines.next()?;
        let (method, target) = first.rsplit_once(' ')?.0.split_once(' ')?;
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let header =
            |line: String| line.split_once(": ").map(|(n, v)| (n.to_lowercase(), v.to_owned()));
        let headers: BTreeMap<_, _> = lines.filter_map(header).collect();
        let mut body = vec![0; headers.get("content-length").map_or(0, |n| n.parse().unwrap())];
        reader.read_exact(&mut body).ok()?;
        Some(Self {
            method: method.to_owned(),
            path: percent_decode_str(path).decode_utf8().unwrap().into_owned(),
            query: url::form_urlencoded::parse(query.as_bytes()).into_owned().collect(),
            headers,
            body,
        })
    }
}

pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

pub fn reply(status: u16, body: impl Into<Vec<u8>>) -> Reply {
    Reply { status, headers: Vec::new(), body: body.into() }
}

pub trait Service: Send + 'static {
    fn answer(&mut self, request: &Request) -> Reply;
}

/// Why a request gets no proper reply.
#[derive(Clone, Copy, Debug)]
pub enum Loss {
    /// Before the server has acted. The others come after.
    Reset,
    Hangup,
    BadGateway,
}

struct Shared<S> {
    service: Mutex<S>,
    /// How many more replies get through before one is lost.
    loss: Mutex<Option<(usize, Loss)>>,
}

pub struct Server<S> {
    pub url: String,
    shared: Arc<Shared<S>>,
}

impl<S: Service> Server<S> {
    pub fn start(service: S) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let shared = Arc::new(Shared { service: Mutex::new(service), loss: Mutex::new(None) });
        let serving = shared.clone();
        std::thread::spawn(move || {
            listener.incoming().flatten().for_each(|s| _ = serving.serve(s))
        });
        Self { url, shared }
    }

    pub fn service(&self) -> MutexGuard<'_, S> {
        self.shared.service.lock().unwrap()
    }

    pub fn lose_reply(&self, after: usize, how: Loss) {
        *self.shared.loss.lock().unwrap() = Some((after, how));
    }

    pub fn has_lost_it(&self) -> bool {
        self.shared.loss.lock().unwrap().take().is_none()
    }
}

impl<S: Service> Shared<S> {
    fn serve(&self, mut stream: TcpStream) -> Option<()> {
        let mut loss = self.loss.lock().unwrap();
        if loss.take_if(|loss| matches!(loss, (0, Loss::Reset))).is_some() {
            // Closing with bytes unread resets the connection.
            return stream.read_exact(&mut [0]).ok();
        }
        let request = Request::read(&stream)?;
        let mut answer = self.service.lock().unwrap().answer(&request);
        match loss.take() {
            Some((0, Loss::Hangup)) => return None,
            Some((0, Loss::BadGateway)) => answer = reply(502, ""),
            later => *loss = later.map(|(after, how)| (after - 1, how)),
        }
        let Reply { status, headers, body } = answer;
        let headers: String =
            headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let length = body.len();
        let head = format!(
            "HTTP/1.1 {status} Status\r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n"
        );
        let body = if request.method == "HEAD" { &[][..] } else { &body };
        stream.write_all(&[head.as_bytes(), body].concat()).ok()
    }
}
