//! A connection string, in either of libpq's forms. Errors quote none of it, since a slip can put
//! part of the password anywhere.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;

use crate::{Context, Error, Result};

/// Each parameter that is understood, and the variable that gives its default.
pub(super) const KNOWN: [(&str, &str); 19] = [
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("options", "PGOPTIONS"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("application_name", ""),
    ("keepalives", ""),
    ("keepalives_idle", ""),
    ("keepalives_interval", ""),
    ("tcp_user_timeout", ""),
];

pub(super) type Parameters = BTreeMap<String, String>;

pub(super) fn parse(text: &str) -> Result<Parameters> {
    let text = text.trim();
    let url = text.strip_prefix("postgres://").or(text.strip_prefix("postgresql://"));
    let mut parameters = url.map_or_else(|| of_keywords(text), of_url)?;
    let names = KNOWN.map(|(name, _)| name);
    if let Some(unknown) = parameters.keys().find(|name| !names.contains(&name.as_str())) {
        let advice = match crate::text::nearest(unknown, names) {
            Some(nearest) => format!("Did you mean {nearest:?}?"),
            None => format!("The parameters are {}.", names.join(", ")),
        };
        return Err(Error::new("it has an unknown parameter").with_detail(advice));
    }
    parameters.retain(|_, value| !value.is_empty());
    Ok(parameters)
}

/// In the form that the driver reads.
pub(super) fn spell(parameters: &Parameters) -> String {
    let escaped = |value: &str| value.replace('\\', "\\\\").replace('\'', "\\'");
    parameters.iter().map(|(name, value)| format!("{name}='{}' ", escaped(value))).collect()
}

fn of_url(url: &str) -> Result<Parameters> {
    let (url, query) = url.split_once('?').unwrap_or((url, ""));
    let (authority, dbname) = url.split_once('/').unwrap_or((url, ""));
    let escape = "In a password, write \"/\", \"?\", \"@\" and \"%\" as %2F, %3F, %40 and %25.";
    if dbname.contains('@') {
        return Err(Error::new("it has an \"@\" after its host").with_detail(escape));
    }
    let (login, servers) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let (hosts, ports): (Vec<_>, Vec<_>) = servers.split(',').map(host_and_port).unzip();
    let (host, port) = (hosts.join(","), ports.join(","));
    let mut pairs = vec![
        ("user", user),
        ("password", password),
        ("host", &host),
        ("port", &port),
        ("dbname", dbname),
    ];
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let unfinished =
            || Error::new("a parameter after its \"?\" has no value").with_detail(escape);
        pairs.push(pair.split_once('=').ok_or_else(unfinished)?);
    }
    let decoded = pairs.into_iter().map(|(name, value)| {
        let value =
            percent_decode_str(value).decode_utf8().ok().context("an escape is not UTF-8")?;
        Ok((name.to_owned(), value.into_owned()))
    });
    decoded.collect()
}

fn host_and_port(server: &str) -> (&str, &str) {
    match server.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((address, port)) => (address, port.trim_start_matches(':')),
        None => server.split_once(':').unwrap_or((server, "")),
    }
}

fn of_keywords(mut rest: &str) -> Result<Parameters> {
    let mut parameters = Parameters::new();
    while !rest.is_empty() {
        let (name, after) = rest
            .split_once('=')
            .context("it is neither a postgres:// URL nor a list of name=value")?;
        let after = after.trim_start();
        let quoted = after.strip_prefix('\'');
        let mut characters = quoted.unwrap_or(after).chars();
        let mut value = String::new();
        loop {
            match characters.next() {
                Some('\\') => value.extend(characters.next()),
                Some('\'') if quoted.is_some() => break,
                None if quoted.is_some() => return Err("a quote is not closed".into()),
                Some(c) if quoted.is_some() || !c.is_whitespace() => value.push(c),
                _ => break,
            }
        }
        parameters.insert(name.trim().to_owned(), value);
        rest = characters.as_str().trim_start();
    }
    Ok(parameters)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_say_the_same() {
        let url = parse("postgres://ops:a%2Fb'%20c\\@[::1]:5433,db2:5434/lab?sslmode=verify-full");
        let keywords = r"host=::1,db2 port = 5433,5434 user=ops password='a/b\' c\\' dbname=lab
            sslmode=verify-full";
        let parameters = url.unwrap();
        assert_eq!(parameters["password"], r"a/b' c\");
        assert_eq!(parameters, parse(keywords).unwrap());
        assert_eq!(parameters, parse(&spell(&parameters)).unwrap());
    }
}
