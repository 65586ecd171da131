//! From a file's bytes to its text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::limits::{self, MOST_BYTES};
use super::node::{Flaw, Place};
use super::report::Report;
use crate::Diagnostic;

/// Enough text to guess a code page by.
const SAMPLE_BYTES: usize = 256 << 10;

/// The text of the file at `path`, without a byte order mark.
///
/// `code_page` is for text that is not Unicode. Without it, one is guessed, with a warning.
pub(crate) fn read_text(
    path: &Path,
    code_page: Option<&'static Encoding>,
    source: Place,
    report: &mut Report,
) -> Result<String, Flaw> {
    let bytes =
        read_bytes(path).map_err(|cause| source.flaw(format!("cannot read the file: {cause}")))?;
    if let Some(what) = foreign_format(&bytes) {
        return Err(source.flaw(format!("the file is {what}")));
    }
    let text = match Encoding::for_bom(&bytes).or_else(|| unmarked_utf16(&bytes)) {
        Some((encoding, mark)) => decode(&bytes[mark..], encoding, source)?,
        None => match String::from_utf8(bytes) {
            Ok(text) => text,
            Err(invalid) => {
                let (bytes, valid) = (invalid.as_bytes(), invalid.utf8_error().valid_up_to());
                let encoding = code_page.map_or_else(|| guess(bytes, valid, source, report), Ok)?;
                decode(bytes, encoding, source)?
            }
        },
    };
    if let Some(offset) = text.find('\0') {
        let at = line_after(&text.as_bytes()[..offset], source);
        return Err(at.flaw("the file holds a NUL character: it is not text, or mixes encodings"));
    }
    if limits::looks_too_large(&text) {
        return Err(source.flaw(limits::too_many_values()));
    }
    // Tools that add a mark without looking leave two, and DOS tools end a file with Ctrl-Z.
    let trimmed = text.trim_start_matches('\u{feff}').trim_end_matches('\u{1a}');
    Ok(if trimmed.len() == text.len() { text } else { trimmed.to_owned() })
}

fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let too_large =
        || io::Error::other(format!("it is larger than the limit of {} MiB", MOST_BYTES >> 20));
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    if size > MOST_BYTES as u64 {
        return Err(too_large());
    }
    // A pipe has no size to check beforehand.
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MOST_BYTES { Err(too_large()) } else { Ok(bytes) }
}

fn foreign_format(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            Some("a workbook or an archive, not text; save the sheet as \"CSV UTF-8\"")
        }
        [0x1f, 0x8b, ..] => Some("compressed with gzip; unpack it first"),
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => Some("in UTF-32; save it as UTF-8"),
        _ if bytes.starts_with(b"{\\rtf") => Some("rich text; save it as plain text"),
        _ if bytes.starts_with(b"$ANSIBLE_VAULT;") => Some("an Ansible vault; decrypt it first"),
        _ => None,
    }
}

/// UTF-16 shows in the zero halves of its ASCII characters.
fn unmarked_utf16(bytes: &[u8]) -> Option<(&'static Encoding, usize)> {
    let pairs = || bytes.chunks_exact(2).take(512);
    let zeros = |half: usize| pairs().filter(|pair| pair[half] == 0 && pair[1 - half] != 0).count();
    [(UTF_16BE, 0), (UTF_16LE, 1)]
        .into_iter()
        .find(|(_, half)| zeros(*half) * 3 > pairs().count())
        .map(|(encoding, _)| (encoding, 0))
}

fn guess(
    bytes: &[u8],
    valid: usize,
    source: Place,
    report: &mut Report,
) -> Result<&'static Encoding, Flaw> {
    let at = line_after(&bytes[..valid], source);
    let is_utf8_line = |line: &[u8]| {
        str::from_utf8(line).is_ok_and(|line| line.chars().filter(|c| !c.is_ascii()).count() > 0)
    };
    let lines = || bytes.split(|byte| *byte == b'\n').filter(|line| !line.is_ascii());
    // A short line of a double-byte code page can be valid UTF-8 by chance; a third cannot.
    if lines().filter(|line| is_utf8_line(line)).count() * 3 >= lines().count() {
        return Err(at.flaw("this line is not UTF-8, though others are; type it again"));
    }
    let sample = &bytes[valid.saturating_sub(1024)..];
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&sample[..sample.len().min(SAMPLE_BYTES)], sample.len() <= SAMPLE_BYTES);
    let encoding = detector.guess(None, Utf8Detection::Deny);
    let warning =
        Diagnostic::warning(format!("the file is not UTF-8; it looks like {}", encoding.name()))
            .with_detail(
                "Save it as UTF-8. `Inventory::code_page` names an inventory's code page.",
            );
    report.add(warning, at);
    Ok(encoding)
}

fn decode(bytes: &[u8], encoding: &'static Encoding, source: Place) -> Result<String, Flaw> {
    let mut decoder = encoding.new_decoder_without_bom_handling();
    let room = if encoding == UTF_8 { bytes.len() } else { bytes.len() * 3 };
    let mut text = String::with_capacity(room + 8);
    match decoder.decode_to_string_without_replacement(bytes, &mut text, true) {
        (DecoderResult::InputEmpty, _) => Ok(text),
        _ => Err(line_after(text.as_bytes(), source)
            .flaw(format!("this line is not valid {}; save the file as UTF-8", encoding.name()))),
    }
}

fn line_after(bytes: &[u8], source: Place) -> Place {
    source.on_line(bytes.iter().filter(|byte| **byte == b'\n').count() + 1)
}
