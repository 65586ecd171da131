//! A reply, read to its end.

use std::borrow::Cow;
use std::fmt;
use std::time::{Duration, SystemTime};

/// A reply of any status. `Debug` shows neither headers nor body.
#[derive(Clone)]
pub struct Response {
    pub(super) status: u16,
    pub(super) reason: String,
    pub(super) headers: Vec<(String, String)>,
    pub(super) body: Vec<u8>,
}

impl Response {
    /// The status code.
    pub fn status(&self) -> u16 {
        self.status
    }

    /// Whether the status is 2xx.
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// The reason phrase as the server sent it. Some servers put their error message there.
    pub fn reason(&self) -> &str {
        &self.reason
    }

    /// The first header called `name`, in any case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers().find(|(found, _)| found.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    /// Every header, with its name in lower case.
    pub fn headers(&self) -> impl Iterator<Item = (&str, &str)> {
        self.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// The body.
    pub fn body(&self) -> &[u8] {
        &self.body
    }

    /// The body as UTF-8, with invalid bytes replaced.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }

    pub(super) fn retry_after(&self) -> Option<Duration> {
        let value = self.header("retry-after")?.trim();
        if let Ok(seconds) = value.parse() {
            return Some(Duration::from_secs(seconds));
        }
        // The server's own clock, where it gives one, so that skew does not matter.
        let now = self.header("date").and_then(|date| httpdate::parse_http_date(date).ok());
        let then = httpdate::parse_http_date(value).ok()?;
        Some(then.duration_since(now.unwrap_or_else(SystemTime::now)).unwrap_or_default())
    }
}

impl fmt::Debug for Response {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Response({}, {} bytes)", self.status, self.body.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn retry_after(headers: &[(&str, &str)]) -> Option<u64> {
        let headers = headers.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        let response = Response { status: 429, reason: String::new(), headers, body: Vec::new() };
        response.retry_after().map(|wait| wait.as_secs())
    }

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let then = ("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT");
        assert_eq!(retry_after(&[("retry-after", " 7")]), Some(7));
        assert_eq!(retry_after(&[then, ("date", "Sun, 06 Nov 1994 08:49:07 GMT")]), Some(30));
        assert_eq!(retry_after(&[then]), Some(0));
        assert_eq!(retry_after(&[("retry-after", "soon")]), None);
        assert_eq!(retry_after(&[]), None);
    }
}
