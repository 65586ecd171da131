//! Forms that end in a file. The file is kept apart, so that it reaches neither memory nor a log.

use std::io;

use http_body_util::BodyExt;
use hyper::body::{Bytes, Incoming};

use super::{Blob, Spool};

/// How far from the body's start the file must begin, and how far from its end it must stop.
const MARGIN: u64 = 16 << 10;

/// One part of a form.
#[derive(Debug)]
pub(crate) struct Part<'a> {
    pub headers: &'a str,
    pub value: &'a str,
}

impl<'a> Part<'a> {
    /// A quoted attribute of its disposition, such as `name`.
    pub fn attribute(&self, name: &str) -> Option<&'a str> {
        let (_, rest) = self.headers.split_once(&format!("; {name}=\""))?;
        Some(rest.split_once('"')?.0)
    }
}

pub(crate) fn boundary(content_type: &str) -> Option<&str> {
    let mut items = content_type.split([';', ',']).map(str::trim);
    items.next().filter(|&media_type| media_type == "multipart/form-data")?;
    let boundary = items.find_map(|item| item.strip_prefix("boundary="))?.trim_matches('"');
    (!boundary.is_empty()).then_some(boundary)
}

pub(crate) fn parts<'a>(form: &'a str, boundary: &str) -> Vec<Part<'a>> {
    let part = |text: &'a str| {
        let start = end_of_headers(text.as_bytes())?;
        Some(Part { headers: text[..start].trim(), value: text[start..].trim() })
    };
    form.split(&format!("--{boundary}")).skip(1).filter_map(part).collect()
}

/// The form with a note in its file's place, and the file if the form is whole.
pub(super) async fn receive(
    mut body: Incoming,
    boundary: &str,
) -> io::Result<(Bytes, Option<Blob>)> {
    let mut spool = Spool::new();
    while let Some(frame) = body.frame().await {
        if let Some(bytes) = frame.map_err(io::Error::other)?.data_ref() {
            spool.push(bytes)?;
        }
    }
    let whole = spool.finish();
    let mut form = whole.slice(0..MARGIN).to_vec()?;
    let start = find(&form, b"; filename=\"")
        .and_then(|header| Some(header + end_of_headers(&form[header..])?));
    let Some(start) = start else { return Ok((form.into(), None)) };
    form.truncate(start);

    let closing = format!("--{boundary}--");
    let file = before(&whole.slice(start as u64..whole.len()), &closing)?;
    if let Some(file) = &file {
        form.extend(format!("{file:?}\r\n{closing}\r\n").into_bytes());
    }
    Ok((form.into(), file))
}

fn before(rest: &Blob, closing: &str) -> io::Result<Option<Blob>> {
    let offset = rest.len().saturating_sub(MARGIN);
    let tail = rest.slice(offset..rest.len()).to_vec()?;
    Ok(find(&tail, closing.as_bytes()).map(|end| {
        let kept = &tail[..end];
        let kept = kept.strip_suffix(b"\r\n").or(kept.strip_suffix(b"\n")).unwrap_or(kept);
        rest.slice(0..offset + kept.len() as u64)
    }))
}

/// Just after the first empty line.
fn end_of_headers(part: &[u8]) -> Option<usize> {
    let after = |gap: &[u8]| Some(find(part, gap)? + gap.len());
    [after(b"\n\r\n"), after(b"\n\n")].into_iter().flatten().min()
}

fn find(bytes: &[u8], wanted: &[u8]) -> Option<usize> {
    bytes.windows(wanted.len()).position(|window| window == wanted)
}
