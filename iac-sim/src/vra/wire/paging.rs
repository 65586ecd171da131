//! Ordering, and the three envelopes of a listing.

use serde_json::{Value, json};

use super::error::{Result, bad_request};
use super::query::Query;
use super::{compact, extend};
use crate::vra::model::Record;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// `$top` and `$skip`, and nothing to say that a page is the last.
    Iaas { total: bool },
    /// `$top` and `$skip`, or `page` and `size`.
    Spring,
    /// The same envelope, but only `page` and `size` have any effect.
    Numbered,
    /// The content service's: `page` and `size`, and the counts in a member of their own.
    Content,
}

pub struct Pager<'a> {
    pub query: &'a Query,
    pub style: Style,
    pub largest: usize,
}

impl Pager<'_> {
    /// One page of `records`, in the order asked for or else in `order`, such as `name asc`.
    pub fn sorted<'r, T: Record + 'r>(
        &self,
        records: impl IntoIterator<Item = &'r T>,
        order: &str,
        show: impl Fn(&T) -> Value,
    ) -> Result<Value> {
        let asked = self.query.get("$orderby").or(self.query.get("$orderBy"));
        let mut words = asked.unwrap_or(order).split([' ', ',']).filter(|word| !word.is_empty());
        let mut records: Vec<&T> = records.into_iter().collect();
        records.sort_by_key(|record| record.meta().created);
        match words.next() {
            Some("createdAt") | None => {}
            Some("updatedAt" | "lastUpdatedAt") => records.sort_by_key(|it| it.meta().updated),
            Some("name") => records.sort_by_key(|record| &record.meta().name),
            Some("id") => records.sort_by_key(|record| &record.meta().id),
            Some(other) => return Err(bad_request(format!("Cannot sort by '{other}'"))),
        }
        if words.next().is_some_and(|direction| direction.eq_ignore_ascii_case("desc")) {
            records.reverse();
        }
        self.page(&records, |record| show(record))
    }

    pub fn page<T>(&self, items: &[T], show: impl Fn(&T) -> Value) -> Result<Value> {
        let (offset, size) = self.window()?;
        let content: Vec<Value> = items.iter().skip(offset).take(size).map(show).collect();
        let (count, total) = (content.len(), items.len());
        let number = offset / size;
        let mut counts = json!({
            "number": number,
            "size": size,
            "totalElements": total,
            "totalPages": total.div_ceil(size),
        });
        let mut page = match self.style {
            Style::Iaas { total: shown } => {
                compact(json!({"numberOfElements": count, "totalElements": shown.then_some(total)}))
            }
            Style::Content => json!({"links": [], "page": counts}),
            Style::Spring | Style::Numbered => {
                let sort = json!({"sorted": true, "unsorted": false, "empty": false});
                let more = json!({
                    "numberOfElements": count,
                    "first": offset == 0,
                    "last": offset + count >= total,
                    "empty": count == 0,
                    "sort": sort,
                    "pageable": {
                        "offset": offset, "pageNumber": number, "pageSize": size,
                        "paged": true, "unpaged": false, "sort": sort,
                    },
                });
                extend(&mut counts, more);
                counts
            }
        };
        page["content"] = content.into();
        Ok(page)
    }

    fn window(&self) -> Result<(usize, usize)> {
        let iaas = matches!(self.style, Style::Iaas { .. });
        let read = |name, heeded| if heeded { self.query.number(name) } else { Ok(None) };
        let by_offset = iaas || self.style == Style::Spring;
        let asked = read("$top", by_offset)?.or(read("size", !iaas)?).filter(|&size| size > 0);
        let size = asked.unwrap_or(if iaas { 100 } else { 20 }).min(self.largest);
        let by_page = read("page", !iaas)?.unwrap_or(0).saturating_mul(size);
        Ok((read("$skip", by_offset)?.unwrap_or(by_page), size))
    }
}
