//! What is behind a URL: a real answer from loopback, and a made-up image anywhere else.

use std::fmt;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use aws_lc_rs::digest;
use md5::{Digest, Md5};
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, LOCATION};
use reqwest::{Client, Method};
use url::{Host, Url};

use crate::pve::wire::error::{ApiError, Result, fail};
use crate::server::{Blob, Spool};

const MIB: u64 = 1 << 20;
const DISK_SIZES: [u64; 4] = [2252 * MIB, 2048 * MIB, 3072 * MIB, 3584 * MIB];
const QCOW2_MAGIC: &[u8] = b"QFI\xfb";
const MOST_REDIRECTS: usize = 7;
/// Keeps a server that never stops sending from filling the disk.
const LARGEST_DOWNLOAD: usize = 1 << 30;

/// What a URL that is not on loopback is said to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Remote {
    /// An image of this many bytes.
    Size(u64),
    /// An image whose server does not tell its size.
    UnknownSize,
    /// Nothing: its server answers 404.
    NotFound,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checksum {
    pub algorithm: String,
    /// Lower case.
    pub hex: String,
}

impl Checksum {
    pub fn is_well_formed(&self) -> bool {
        let length = sha(&self.algorithm).map_or(Md5::output_size(), |sha| sha.output_len());
        hex::decode(&self.hex).is_ok_and(|bytes| bytes.len() == length)
    }
}

/// Where a file's content came from, which decides what checksum it has.
#[derive(Clone)]
pub enum Origin {
    Bytes(Blob),
    /// It has whatever checksum it was downloaded with.
    MadeUp {
        url: String,
        size: u64,
        claimed: Option<Checksum>,
    },
    Decompressed,
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Origin")
    }
}

impl Origin {
    /// `from` is the URL that the checksum is meant for.
    pub fn verify(&self, from: &str, expected: &Checksum) -> Result<()> {
        let actual = match self {
            Self::Bytes(bytes) => hash(&expected.algorithm, bytes)?,
            Self::MadeUp { claimed: Some(claimed), .. }
                if claimed.algorithm == expected.algorithm =>
            {
                claimed.hex.clone()
            }
            Self::MadeUp { url, .. } if url == from && expected.is_well_formed() => return Ok(()),
            Self::MadeUp { .. } | Self::Decompressed => {
                hash(&expected.algorithm, &Blob::new(format!("not {}", expected.hex).as_bytes())?)?
            }
        };
        if actual != expected.hex {
            fail!("checksum mismatch: got '{actual}' != expect '{}'", expected.hex);
        }
        Ok(())
    }
}

/// `None` for MD5, which another crate computes.
fn sha(algorithm: &str) -> Option<&'static digest::Algorithm> {
    Some(match algorithm {
        "md5" => return None,
        "sha1" => &digest::SHA1_FOR_LEGACY_USE_ONLY,
        "sha224" => &digest::SHA224,
        "sha384" => &digest::SHA384,
        "sha512" => &digest::SHA512,
        _ => &digest::SHA256,
    })
}

fn hash(algorithm: &str, file: &Blob) -> Result<String> {
    let Some(mut sha) = sha(algorithm).map(digest::Context::new) else {
        let mut md5 = Md5::new();
        file.for_each_piece(|piece| md5.update(piece))?;
        return Ok(hex::encode(md5.finalize()));
    };
    file.for_each_piece(|piece| sha.update(piece))?;
    Ok(hex::encode(sha.finish()))
}

pub(super) fn qcow2_size(file: &Blob) -> Option<u64> {
    let header = file.slice(0..32).to_vec().ok().filter(|it| it.starts_with(QCOW2_MAGIC))?;
    Some(u64::from_be_bytes(header.get(24..)?.try_into().ok()?))
}

/// An uploaded disk image must be in the format that its ending declares.
pub fn check_image(volid: &str, file: &Blob) -> Result<()> {
    let magic: &[u8] = match volid.rsplit('.').next() {
        Some("qcow2") => QCOW2_MAGIC,
        Some("vmdk") => b"KDMV",
        _ => return Ok(()),
    };
    if file.slice(0..4).to_vec()? != magic {
        fail!("failed to query file information with qemu-img");
    }
    Ok(())
}

fn stable_number(text: &str) -> u64 {
    Md5::digest(text)[..8].iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

pub(super) fn made_up_disk_size(text: &str) -> u64 {
    DISK_SIZES[(stable_number(text) >> 32) as usize % DISK_SIZES.len()]
}

pub fn made_up_size(url: &str) -> u64 {
    256 * MIB + stable_number(url) % (1 << 20) * 512
}

/// The end of a chain of redirects.
#[derive(Debug)]
pub enum Answer {
    Loopback(reqwest::Response),
    /// This URL was not contacted.
    Elsewhere(String),
}

pub async fn request(method: Method, url: &str, verify_certificates: bool) -> Result<Answer> {
    let mut text = url.to_owned();
    for _ in 0..=MOST_REDIRECTS {
        let Ok(url) = Url::parse(&text) else { fail!("invalid URL '{text}'") };
        if !is_loopback(&url) {
            return Ok(Answer::Elsewhere(text));
        }
        let response =
            client(verify_certificates)?.request(method.clone(), url.clone()).send().await;
        let Ok(response) = response else { fail!("500 Can't connect to {}", url.authority()) };
        match header(&response, LOCATION).and_then(|location| url.join(location).ok()) {
            Some(next) if response.status().is_redirection() => text = next.into(),
            _ if response.status().is_success() => return Ok(Answer::Loopback(response)),
            _ => fail!("{}", response.status()),
        }
    }
    fail!("302 Found")
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

fn client(verify_certificates: bool) -> Result<Client> {
    let localhost: [SocketAddr; 2] =
        [(Ipv4Addr::LOCALHOST, 0).into(), (Ipv6Addr::LOCALHOST, 0).into()];
    Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .resolve_to_addrs("localhost", &localhost)
        .read_timeout(Duration::from_secs(900))
        // No public authority signs for loopback, so the system's are not loaded.
        .tls_certs_only([])
        .tls_danger_accept_invalid_certs(!verify_certificates)
        .build()
        .map_err(|error| ApiError::failed(error.to_string()))
}

fn header(response: &reqwest::Response, name: reqwest::header::HeaderName) -> Option<&str> {
    response.headers().get(name)?.to_str().ok()
}

/// The size and the media type.
pub fn metadata(response: &reqwest::Response) -> (Option<u64>, Option<String>) {
    let media_type = header(response, CONTENT_TYPE).and_then(|value| value.split(';').next());
    (
        header(response, CONTENT_LENGTH).and_then(|size| size.parse().ok()),
        media_type.map(Into::into),
    )
}

pub async fn read_body(mut response: reqwest::Response) -> Result<Origin> {
    let (mut spool, mut size) = (Spool::new(), 0);
    while let Some(chunk) =
        response.chunk().await.map_err(|_| ApiError::failed("Connection closed early"))?
    {
        size += chunk.len();
        if size > LARGEST_DOWNLOAD {
            fail!("No space left on device");
        }
        spool.push(&chunk)?;
    }
    Ok(Origin::Bytes(spool.finish()))
}
