//! Public keys, as people keep them.

use base64::prelude::{BASE64_STANDARD, Engine};
use iac_core::{Error, Result};

/// One key for each line of `texts` that is neither blank nor a comment.
pub(crate) fn split(texts: &[String]) -> Result<Vec<String>> {
    if texts.iter().any(|text| text.contains("PRIVATE KEY")) {
        return Err(Error::new("this is a private key").with_detail("Pass the `.pub` file's text."));
    }
    let lines = texts.iter().flat_map(|text| text.trim_start_matches('\u{feff}').lines());
    let keys = lines.map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let checked = keys.enumerate().map(|(index, key)| match is_public_key(key) {
        true => Ok(key.to_owned()),
        false => Err(Error::new(format!("key number {} is not an OpenSSH public key", index + 1))
            .with_detail("A key is one whole line, like \"ssh-ed25519 AAAAC3Nz... name\".")),
    });
    checked.collect()
}

/// Whether the line holds a type, followed by a whole key of that type.
fn is_public_key(line: &str) -> bool {
    let words: Vec<&str> = line.split_whitespace().collect();
    words.windows(2).any(|pair| {
        let blob = BASE64_STANDARD.decode(pair[1]).unwrap_or_default();
        let Some((kind, mut rest)) = next_field(&blob) else { return false };
        let has_body = !rest.is_empty();
        // A certificate has plain numbers among its fields.
        let is_certificate = pair[0].contains("-cert-");
        while let Some((_, after)) = next_field(rest) {
            rest = after;
        }
        kind == pair[0].as_bytes() && has_body && (rest.is_empty() || is_certificate)
    })
}

/// Splits off a field that starts with its length.
fn next_field(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    rest.split_at_checked(u32::from_be_bytes(*length).try_into().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: &str =
        "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g";

    #[test]
    fn a_whole_file_gives_its_keys() {
        let file = format!("\u{feff}# admins\r\n{KEY} a b\r\n\r\nno-pty {KEY}\r\n");
        assert_eq!(split(&[file]).unwrap(), [format!("{KEY} a b"), format!("no-pty {KEY}")]);
    }

    #[test]
    fn what_is_no_key_is_refused_and_not_quoted() {
        let private = "-----BEGIN OPENSSH PRIVATE KEY-----\nAAAA";
        for text in [&KEY[..KEY.len() - 4], "ssh-rsa AAAA", "~/.ssh/id.pub", private] {
            let error = split(&[text.to_owned()]).unwrap_err().to_string();
            assert!(!error.contains(text), "{error}");
        }
    }
}
