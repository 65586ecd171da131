//! Addresses of servers, which may hold credentials.

use url::Url;

use crate::Result;

/// Its errors do not quote `text`.
pub(super) fn parse(what: &str, text: &str) -> Result<Url> {
    match Url::parse(text.trim()) {
        // A slash in a password ends the host early, and would leave the rest in plain view.
        Ok(url) if url.username().is_empty() && url.port().is_some() && url.path().contains('@') => {
            Err(format!("{what} has an \"@\" after its host: write it, and any \"/\" in a password, as %40 and %2F").into())
        }
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        Ok(_) => Err(format!("{what} must start with https:// or http://").into()),
        Err(error) => Err(format!("{what} is not a URL: {error}").into()),
    }
}

/// `url` without the parts that can be secret.
pub(super) fn public_part(url: &Url) -> Url {
    let mut url = url.clone();
    // These fail only for schemes that have no user.
    let _ = (url.set_username(""), url.set_password(None));
    url.set_query(None);
    url.set_fragment(None);
    url
}
