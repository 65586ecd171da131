//! Reading a list to its end, in each of vRA's ways of paging.

use std::collections::HashSet;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::call::Call;
use super::{Client, Error, Result};

/// Servers cut a larger page down without a word.
const LARGEST_PAGE: usize = 200;

#[derive(Clone, Copy)]
pub(super) enum Paging {
    /// By `$top` and `$skip`.
    Offset,
    /// By `size` and `page`.
    Numbered,
}

/// The three envelopes in one. Any of the counts may be absent.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope {
    content: Option<Vec<Json>>,
    total_elements: Option<usize>,
    last: Option<bool>,
    page: Option<Box<Envelope>>,
}

pub(super) struct Pages<'a> {
    client: &'a Client,
    call: Call,
    paging: Paging,
    size: usize,
    pages_read: usize,
    items_read: usize,
    total: Option<usize>,
    /// A list that grows while it is read repeats items.
    seen: HashSet<String>,
    is_done: bool,
}

impl Pages<'_> {
    pub(super) async fn next<T: DeserializeOwned>(&mut self) -> Result<Option<Vec<T>>> {
        if self.is_done {
            return Ok(None);
        }
        let call = match (self.call.clone(), self.paging) {
            (call, Paging::Offset) => call.query("$top", self.size).query("$skip", self.items_read),
            (call, Paging::Numbered) => {
                call.query("size", self.size).query("page", self.pages_read)
            }
        };
        let Envelope { content, total_elements, last, page } = self.client.fetch(call).await?;
        self.total = total_elements.or(page.and_then(|page| page.total_elements));
        let mut items = match (content, self.total) {
            (None, None) => return Err(Error::unexpected_reply(&self.call, "it is not a list")),
            (content, _) => content.unwrap_or_default(),
        };
        if self.pages_read == 0 {
            self.size = items.len().max(1);
        }
        self.pages_read += 1;
        self.items_read += items.len();
        let is_empty = items.is_empty();
        items.retain(|item| self.seen.insert(item.get("id").unwrap_or(item).to_string()));
        if items.is_empty() && !is_empty && last != Some(true) {
            return Err(Error::unexpected_reply(&self.call, "it repeats a page of the list"));
        }
        self.is_done = is_empty
            || last.unwrap_or_else(|| self.total.is_some_and(|total| self.items_read >= total));
        self.call.decode(Json::Array(items)).map(Some)
    }

    /// How many calls the rest of the list would take, as far as is known.
    pub(super) fn pages_left(&self) -> usize {
        self.total.map_or(0, |total| total.saturating_sub(self.items_read).div_ceil(self.size))
    }
}

impl Client {
    pub(super) fn pages(&self, call: Call, paging: Paging) -> Pages<'_> {
        Pages {
            client: self,
            call,
            paging,
            size: LARGEST_PAGE,
            pages_read: 0,
            items_read: 0,
            total: None,
            seen: HashSet::new(),
            is_done: false,
        }
    }

    pub(super) async fn list<T: DeserializeOwned>(
        &self,
        call: Call,
        paging: Paging,
    ) -> Result<Vec<T>> {
        let (mut pages, mut all) = (self.pages(call, paging), Vec::new());
        while let Some(items) = pages.next().await? {
            all.extend(items);
        }
        Ok(all)
    }
}
