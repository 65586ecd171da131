//! Published lists of checksums, such as `SHA256SUMS`.

use std::collections::BTreeSet;
use std::time::Duration;

use iac_core::http::{Client, Method, Options, Request, Retry};
use iac_core::text::choices;
use iac_core::{Context, Error, Result};
use url::Url;

use super::{ChecksumAlgorithm, checksum};

const MOST_BYTES: usize = 4 << 20;
const MOST_REDIRECTS: usize = 5;

/// The list at `url`. It is fetched by this program, with none of Proxmox's credentials.
pub(crate) async fn fetch(mut url: Url) -> Result<String> {
    let retry = Retry::new().attempts(3).within(Duration::from_secs(30));
    let options = Options::new().max_response_bytes(MOST_BYTES).retry(retry);
    let options =
        options.certificate_advice("Add its CA to the system's, or write the `checksum`.");
    for _ in 0..=MOST_REDIRECTS {
        let response =
            Client::new(&url, &options)?.send(&Request::new(Method::Get, url.clone())).await?;
        match (response.status(), response.header("location")) {
            (200, _) => return Ok(response.text().to_string()),
            (301..=303 | 307 | 308, Some(location)) => {
                let next = url.join(location).context("the list's server redirects to no URL")?;
                if url.scheme() == "https" && next.scheme() != "https" {
                    return Err("the list's server redirects from HTTPS to plain HTTP".into());
                }
                url = next;
            }
            (status, _) => return Err(format!("the list's server answers HTTP {status}").into()),
        }
    }
    Err(format!("the list's server redirects more than {MOST_REDIRECTS} times").into())
}

/// The checksum that `list` has for the file `name`: of the `wanted` algorithm, or the strongest.
pub(super) fn find(
    list: &str,
    name: &str,
    wanted: Option<ChecksumAlgorithm>,
) -> Result<(ChecksumAlgorithm, String)> {
    let entries: Vec<_> = list.trim_start_matches('\u{feff}').lines().filter_map(entry).collect();
    if entries.is_empty() {
        return Err(Error::new("this is not a list of checksums")
            .with_detail("Its lines should read `DIGEST  FILE` or `SHA256 (FILE) = DIGEST`."));
    }
    let usable =
        entries.iter().filter(|(_, (algorithm, _))| wanted.is_none_or(|it| it == *algorithm));
    // A path counts only where no entry has the bare name.
    let is_bare = usable.clone().any(|(file, _)| *file == name);
    let is_match = |file: &str| file == name || (!is_bare && file.rsplit('/').next() == Some(name));
    let matching = usable.filter(|(file, _)| is_match(file)).map(|(_, sum)| sum);
    let Some((algorithm, hex)) = matching.clone().max_by_key(|(_, hex)| hex.len()) else {
        let kind = wanted.map(|algorithm| format!("{algorithm} ")).unwrap_or_default();
        return Err(Error::new(format!("the list has no {kind}checksum for {name:?}"))
            .with_detail(choices(name, entries.iter().map(|(file, _)| *file))));
    };
    let rivals: BTreeSet<_> =
        matching.filter(|(it, _)| it == algorithm).map(|(_, hex)| hex).collect();
    if rivals.len() > 1 {
        return Err(Error::new(format!(
            "the list has {} different checksums for {name:?}",
            rivals.len()
        ))
        .with_detail("Write the right one as `checksum`."));
    }
    Ok((*algorithm, hex.clone()))
}

/// A line in GNU's or in BSD's form. Comments and a signature around the list give `None`.
fn entry(line: &str) -> Option<(&str, (ChecksumAlgorithm, String))> {
    let (first, rest) = line.trim().split_once([' ', '\t'])?;
    let (file, sum) = match rest.strip_prefix('(').and_then(|rest| rest.rsplit_once(") = ")) {
        Some((file, hex)) => (file, checksum::parse(hex, Some(ChecksumAlgorithm::parse(first)?))),
        None => (rest.trim_start().trim_start_matches('*'), checksum::parse(first, None)),
    };
    Some((file.trim_start_matches("./"), sum.ok()?))
}

#[cfg(test)]
mod tests {
    use super::ChecksumAlgorithm::{Md5, Sha256};
    use super::*;

    #[test]
    fn every_layout_gives_the_same() {
        let (hex, other) = ("ab".repeat(32), "cd".repeat(32));
        for list in [
            format!("{other}  b.iso\n{hex}  a b.iso\n"),
            format!("\u{feff}{} *a b.iso\r\n", hex.to_uppercase()),
            format!("{hex}\t./images/a b.iso"),
            format!("{other}  old/a b.iso\n{hex}  ./a b.iso"),
            format!(
                "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n# a b.iso: 9 bytes\nSHA256 (a b.iso) = {hex}\n"
            ),
            format!("MD5 (a b.iso) = {}\nSHA256 (a b.iso) = {hex}\n{hex}  a b.iso", &other[..32]),
        ] {
            assert_eq!(find(&list, "a b.iso", None).unwrap(), (Sha256, hex.clone()), "{list}");
        }
    }

    #[test]
    fn doubt_is_an_error() {
        let (hex, other) = ("ab".repeat(32), "cd".repeat(32));
        let says = |list: &str, wanted| find(list, "a.iso", wanted).unwrap_err().to_string();
        assert!(says("<html>Not found</html>", None).contains("not a list"));
        assert!(says(&format!("{hex}  ba.iso"), None).contains("no checksum for \"a.iso\""));
        assert!(says(&format!("{hex}  a.iso"), Some(Md5)).contains("no md5 checksum"));
        assert!(says(&format!("{hex}  x/a.iso\n{other}  y/a.iso"), None).contains("2 different"));
    }
}
