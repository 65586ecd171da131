//! A stand-in for one bucket, in the dialects of S3 and of Google's XML API, with faults that no
//! real server shows on demand.

use std::collections::BTreeMap;

use super::server::{Reply, Request, Service, reply};

#[derive(Clone, Default)]
pub struct Object {
    pub bytes: Vec<u8>,
    pub metadata: Vec<(String, String)>,
    pub generation: u64,
}

impl Object {
    /// As on S3, equal bytes have an equal tag.
    fn etag(&self) -> String {
        format!("\"{:08x}\"", crc32fast::hash(&self.bytes))
    }
}

pub type Objects = BTreeMap<String, Object>;
type Interception = Box<dyn FnMut(&Request, &mut Objects) -> Option<Reply> + Send>;

#[derive(Default)]
pub struct Bucket {
    pub objects: Objects,
    /// A header that the server does not know.
    pub ignores: &'static str,
    /// Sees each request first, and may answer it.
    pub intercept: Option<Interception>,
    pub bytes_written: usize,
    pub generation: u64,
}

impl Bucket {
    pub fn keys(&self) -> Vec<&str> {
        self.objects.keys().map(String::as_str).collect()
    }

    fn list(&self, prefix: &str) -> Reply {
        let found = self.objects.iter().filter(|(key, _)| key.starts_with(prefix));
        let entries = found.map(|(key, object)| {
            let (key, size) = (key.replace('&', "&amp;"), object.bytes.len());
            format!(
                "<Contents><Key>{key}</Key><Size>{size}</Size>\
                 <LastModified>2020-01-01T00:00:00Z</LastModified></Contents>"
            )
        });
        reply(200, format!("<ListBucketResult>{}</ListBucketResult>", entries.collect::<String>()))
    }

    fn put(&mut self, key: &str, request: &Request) -> Reply {
        let old = self.objects.get(key);
        let given = |name| request.header(name).filter(|_| name != self.ignores);
        let generation = old.map_or(0, |old| old.generation).to_string();
        if given("if-none-match").is_some() && old.is_some()
            || given("if-match").is_some_and(|tag| old.is_none_or(|old| old.etag() != tag))
            || given("x-goog-if-generation-match").is_some_and(|given| given != generation)
        {
            return reply(412, "<Error><Code>PreconditionFailed</Code></Error>");
        }
        let mut metadata = request.headers.clone();
        metadata.retain(|name, _| name.contains("-meta-") && name != self.ignores);
        self.generation += 1;
        self.bytes_written += request.body.len();
        let (bytes, metadata) = (request.body.clone(), metadata.into_iter().collect());
        let object = Object { bytes, metadata, generation: self.generation };
        let answer = Reply { body: Vec::new(), ..found(&object) };
        self.objects.insert(key.to_owned(), object);
        answer
    }
}

fn found(object: &Object) -> Reply {
    let mut headers = object.metadata.clone();
    headers.push(("ETag".into(), object.etag()));
    headers.push(("x-goog-generation".into(), object.generation.to_string()));
    headers.push(("Last-Modified".into(), "Wed, 01 Jan 2020 00:00:00 GMT".into()));
    Reply { status: 200, headers, body: object.bytes.clone() }
}

impl Service for Bucket {
    fn answer(&mut self, request: &Request) -> Reply {
        if let Some(answer) =
            self.intercept.as_mut().and_then(|look| look(request, &mut self.objects))
        {
            return answer;
        }
        let Some(key) = request.path.strip_prefix("/states") else {
            return reply(404, "<Error><Code>NoSuchBucket</Code></Error>");
        };
        match (request.method.as_str(), key.trim_start_matches('/')) {
            ("GET", "") => self.list(request.query.get("prefix").map_or("", String::as_str)),
            ("GET" | "HEAD", key) => self.objects.get(key).map_or(reply(404, ""), found),
            ("PUT", key) => self.put(key, request),
            ("DELETE", key) => {
                self.objects.remove(key);
                reply(204, "")
            }
            _ => reply(405, ""),
        }
    }
}
