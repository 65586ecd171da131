//! Listings, followed to their last page.

use serde_json::Value as Json;
use url::Url;

use super::client::in_reply_to;
use super::transport::{json_of, segment};
use super::xml::Element;
use super::{Client, Error, Result, json};

pub(super) const PAGE_SIZE: usize = 128;

/// Far beyond any tenant. It ends a listing whose server never stops promising more.
const MOST_PAGES: usize = 10_000;

/// The filter that `attribute` equals `value`.
///
/// The server ignores case and takes `*` for a wildcard, so callers compare again.
pub(super) fn equals(attribute: &str, value: &str) -> String {
    let mut filter = format!("{attribute}==");
    for character in value.chars() {
        filter.extend("(),;\\".contains(character).then_some('\\'));
        filter.push(character);
    }
    filter
}

fn filter_parameter(filter: &str) -> String {
    if filter.is_empty() { String::new() } else { format!("&filter={}", segment(filter)) }
}

fn endless() -> Error {
    Error::unexpected(format!("a listing has more than {MOST_PAGES} pages"))
}

impl Client {
    /// Every record of the query service that has the type `kind` and passes `filter`.
    pub(super) async fn query(&self, kind: &str, filter: &str) -> Result<Vec<Element>> {
        let (mut records, filter) = (Vec::new(), filter_parameter(filter));
        for page in 1..=MOST_PAGES {
            let path = format!(
                "api/query?type={kind}&format=records&page={page}&pageSize={PAGE_SIZE}{filter}"
            );
            let result = self.get(&path, "QueryResultRecords").await?;
            let total: Option<usize> = result.attribute("total").and_then(|n| n.parse().ok());
            let before = records.len();
            records.extend(result.all().filter(|row| row.name().ends_with("Record")).cloned());
            if records.len() >= total.ok_or_else(|| result.malformed("total"))?
                || records.len() == before
            {
                return Ok(records);
            }
        }
        Err(endless())
    }

    /// Every value of a `/cloudapi` list that is paged by number.
    pub(super) async fn list(&self, path: &str, filter: &str, size: usize) -> Result<Vec<Json>> {
        let (mut values, filter) = (Vec::new(), filter_parameter(filter));
        for page in 1..=MOST_PAGES {
            let reply =
                self.get_json(&format!("{path}?page={page}&pageSize={size}{filter}")).await?;
            let total = reply["resultTotal"].as_u64();
            let total = total.ok_or_else(|| Error::unexpected("a list has no `resultTotal`"));
            let total = total.map_err(in_reply_to(path))?;
            let before = values.len();
            values.extend(json::members(&reply["values"]).cloned());
            if values.len() as u64 >= total || values.len() == before {
                return Ok(values);
            }
        }
        Err(endless())
    }

    /// What `read` makes of each value of a [`list`](Self::list).
    pub(super) async fn list_as<T>(
        &self,
        path: &str,
        filter: &str,
        size: usize,
        read: fn(Json) -> Result<T>,
    ) -> Result<Vec<T>> {
        let values = self.list(path, filter, size).await?.into_iter();
        values.map(|value| read(value).map_err(in_reply_to(path))).collect()
    }

    /// What `read` makes of each value of a `/cloudapi` list that names its next page in a header.
    pub(super) async fn list_by_cursor<T>(
        &self,
        path: &str,
        read: fn(Json) -> Result<T>,
    ) -> Result<Vec<T>> {
        let (mut values, mut cursor) = (Vec::new(), String::new());
        for _ in 0..MOST_PAGES {
            let response = self.get_cloud(&format!("{path}?pageSize={PAGE_SIZE}{cursor}")).await?;
            let page = json_of(&response).and_then(|reply| {
                let page = reply.get("values").ok_or_else(|| Error::unexpected("it is not a list"));
                json::members(page?).cloned().map(read).collect::<Result<Vec<T>>>()
            });
            values.extend(page.map_err(in_reply_to(path))?);
            let mut links = response.headers().filter(|(name, _)| *name == "link");
            match links.find_map(|(_, links)| next_cursor(links)) {
                Some(next) => cursor = format!("&cursor={}", segment(&next)),
                None => return Ok(values),
            }
        }
        Err(endless())
    }
}

fn next_cursor(links: &str) -> Option<String> {
    let mut links = links.split('<').filter_map(|link| link.split_once('>'));
    let (target, _) = links.find(|(_, parameters)| parameters.contains("nextPage"))?;
    let target = Url::parse("https://relative/").ok()?.join(target).ok()?;
    target.query_pairs().find(|(name, _)| name == "cursor").map(|(_, cursor)| cursor.into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_escaped_and_then_encoded_once() {
        assert_eq!(filter_parameter(&equals("name", "VM, 1")), "&filter=name%3D%3DVM%5C%2C%201");
        assert_eq!(equals("name", r"a;b==(c)\"), r"name==a\;b==\(c\)\\");
    }

    #[test]
    fn the_cursor_comes_from_the_link_to_the_next_page() {
        let last = r#"<https://h/rules?cursor=9>;rel="lastPage""#;
        let both = format!(r#"{last}, <https://h/rules?cursor=a%2B1>;rel="lastPage nextPage""#);
        assert_eq!((next_cursor(last), next_cursor(&both)), (None, Some("a+1".to_owned())));
    }
}
