//! One API call on the wire: its encoding, and what its reply means for a retry.

use std::time::Duration;

use iac_core::http::{self, Body, Method, Request, Response, Retry, Verdict};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use url::Url;

use super::proof::Proof;
use super::reply::Reply;
use super::{Error, Params, Result};

const ESCAPED_IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b':').remove(b'@');

pub(super) struct Call {
    method: Method,
    segments: Vec<String>,
    params: Params,
    /// The items of array parameters, each of which repeats its key.
    items: Vec<(&'static str, String)>,
    idempotent: bool,
    sensitive: bool,
    retry: Option<Retry>,
    /// A body in place of the parameters, with its content type and its timeout.
    stream: Option<(String, Body, Duration)>,
}

impl Call {
    pub(super) fn new(method: Method, segments: &[&str]) -> Self {
        Self {
            method,
            segments: segments.iter().map(|&segment| segment.to_owned()).collect(),
            params: Params::new(),
            items: Vec::new(),
            idempotent: method == Method::Get,
            sensitive: false,
            retry: None,
            stream: None,
        }
    }

    pub(super) fn get(segments: &[&str]) -> Self {
        Self::new(Method::Get, segments)
    }

    pub(super) fn post(segments: &[&str]) -> Self {
        Self::new(Method::Post, segments)
    }

    pub(super) fn params(self, params: Params) -> Self {
        Self { params, ..self }
    }

    pub(super) fn array(mut self, key: &'static str, items: impl Iterator<Item = String>) -> Self {
        self.items.extend(items.map(|item| (key, item)));
        self
    }

    pub(super) fn idempotent(self) -> Self {
        Self { idempotent: true, ..self }
    }

    pub(super) fn sensitive(self) -> Self {
        Self { sensitive: true, ..self }
    }

    pub(super) fn retry(self, retry: Retry) -> Self {
        Self { retry: Some(retry), ..self }
    }

    pub(super) fn stream(self, content_type: String, body: Body, timeout: Duration) -> Self {
        Self { stream: Some((content_type, body, timeout)), ..self }
    }

    /// The server unescapes a path before it splits it, so no escaping makes a slash safe.
    fn path(&self) -> Result<String> {
        let mut path = String::new();
        for (index, segment) in self.segments.iter().enumerate() {
            let takes_slashes = index + 1 == self.segments.len()
                && match &self.segments[..index] {
                    [.., storage, _, content] if storage == "storage" => content == "content",
                    [.., ipset, _] => ipset == "ipset",
                    _ => false,
                };
            if segment.split('/').any(|part| matches!(part, "" | "." | ".."))
                || (segment.contains('/') && !takes_slashes)
                || segment.contains(char::is_control)
            {
                return Err(Error::invalid(format!("{segment:?} is not a valid name in {path}/")));
            }
            path.push('/');
            path.extend(utf8_percent_encode(segment, ESCAPED_IN_PATH));
        }
        Ok(path)
    }

    fn request(&self, url: Url, proof: Option<&Proof>) -> Request {
        let mut request = Request::new(self.method, url)
            .header("Accept", "application/json")
            .idempotent(self.idempotent);
        let pairs = self.params.iter().chain(self.items.iter().map(|(key, item)| (*key, &**item)));
        request = match (&self.stream, self.method) {
            (Some((kind, body, timeout)), _) => {
                request.stream(kind, body.clone()).timeout(*timeout)
            }
            (_, Method::Get | Method::Delete) => request.query(pairs),
            _ => request.form(pairs),
        };
        if self.sensitive {
            request = request.sensitive();
        }
        if let Some(retry) = self.retry {
            request = request.retry(retry);
        }
        match proof {
            Some(proof) => proof.sign(request, self.method != Method::Get),
            None => request,
        }
    }

    fn judge(&self, response: &Response) -> Verdict {
        match response.status() {
            // The node that we asked could not connect to the one that has to do the work.
            595 => Verdict::NotPerformed,
            500 => {
                let error = Error::of_response(String::new(), response, &[]);
                // A PUT writes its options in turn, and may meet a storage's lock half way.
                let may_be_partial =
                    self.method == Method::Put && error.message().contains("storage-");
                match error.is_lock_timeout() {
                    true if may_be_partial => Verdict::Ambiguous,
                    true => Verdict::NotPerformed,
                    false if error.is_from_proxmox() => Verdict::Final,
                    false => Verdict::Ambiguous,
                }
            }
            _ => Verdict::of(response),
        }
    }
}

#[derive(Debug)]
pub(super) struct Transport {
    pub(super) http: http::Client,
    pub(super) base: Url,
}

impl Transport {
    pub(super) async fn send(&self, call: &Call, proof: Option<&Proof>) -> Result<Reply> {
        let path = call.path()?;
        let mut url = self.base.clone();
        url.set_path(&format!("{}{path}", self.base.path()));
        let subject = format!("{} {path}", call.method);

        let request = call.request(url, proof);
        let refusal = |subject, response: &Response| {
            let mut secrets = proof.map(Proof::secrets).unwrap_or_default();
            secrets.extend(call.params.secrets());
            Error::of_response(subject, response, &secrets)
        };
        match self.http.send_judged(&request, &|response| call.judge(response)).await {
            Ok(response) if response.is_success() => {
                Reply::new(subject, call.method != Method::Get, response.body())
            }
            Ok(response) => Err(refusal(subject, &response)),
            Err(error) => Err(match error.response() {
                Some(response) => refusal(subject, response).uncertain_if(error.is_uncertain()),
                None => Error::of_transport(error),
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_names_in_a_path() {
        let path = |segments| Call::get(segments).path();
        assert_eq!(path(&["nodes", "a b?c#%2F"]).unwrap(), "/nodes/a%20b%3Fc%23%252F");
        assert_eq!(
            path(&["storage", "local", "content", "local:iso/a.iso"]).unwrap(),
            "/storage/local/content/local:iso%2Fa.iso",
        );
        assert_eq!(path(&["ipset", "a", "10.0.0.0/8"]).unwrap(), "/ipset/a/10.0.0.0%2F8");
        assert!(path(&["storage", "local", "content", "local:iso/../a"]).is_err());
        for name in ["", ".", "..", "pve1/qemu/100", "a\nb"] {
            assert!(Call::get(&["nodes", name]).path().is_err(), "{name:?}");
        }
    }
}
