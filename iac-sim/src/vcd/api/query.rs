//! The query service: filters, sorting and pages.

use super::records::{self, Cell, Kind, VappNetworkRow};
use super::{Call, Reply};
use crate::vcd::model::metadata::Entry;
use crate::vcd::model::table::Entity;
use crate::vcd::view::View;
use crate::vcd::wire::error::{ApiError, Result, require};
use crate::vcd::wire::filter::{Filter, compare};
use crate::vcd::wire::write::{Element, media_type};

const DEFAULT_PAGE_SIZE: usize = 25;

impl Call<'_> {
    pub(super) fn packaged_query(&self, package: &str) -> Result<Reply> {
        match package {
            "catalogs" | "disks" | "vApps" | "vAppTemplates" | "vms" => {
                self.query(package.trim_end_matches('s'))
            }
            _ => Err(ApiError::unknown_path()),
        }
    }

    pub(super) fn query(&self, name: &str) -> Result<Reply> {
        self.only("GET")?;
        let state = &*self.state;
        let template_vms = state.templates.iter().flat_map(|template| &template.vms);
        match name {
            "vm" => self.run(name, records::VM, template_vms.chain(state.vms.iter())),
            "vApp" => self.run(name, records::VAPP, state.vapps.iter()),
            "vAppNetwork" => {
                let networks = state.vapps.iter().flat_map(VappNetworkRow::all_of);
                self.run(name, records::VAPP_NETWORK, Vec::from_iter(networks).iter())
            }
            "vAppTemplate" => self.run(name, records::TEMPLATE, state.templates.iter()),
            "catalog" => self.run(name, records::CATALOG, state.catalogs.iter()),
            "catalogItem" => self.run(name, records::CATALOG_ITEM, state.templates.iter()),
            "organization" => self.run(name, records::ORG, [&state.org].into_iter()),
            "orgVdc" => self.run(name, records::VDC, state.vdcs.iter()),
            "orgVdcNetwork" => self.run(name, records::NETWORK, state.networks.iter()),
            "orgVdcStorageProfile" => {
                self.run(name, records::PROFILE, state.storage_profiles.iter())
            }
            "disk" => self.run(name, records::DISK, state.disks.iter()),
            "edgeGateway" => self.run(name, records::EDGE, state.edges.iter()),
            "task" => self.run(name, records::TASK, state.tasks.iter()),
            "media" => self.run(name, records::MEDIA, [].into_iter()),
            _ if name.starts_with("admin") => {
                Err(ApiError::new(403, format!("The query {name} is for system administrators.")))
            }
            _ => Err(ApiError::bad(format!("Bad request: unknown query type \"{name}\"."))),
        }
    }

    fn run<'a, T: Entity + 'a>(
        &self,
        name: &str,
        kind: Kind<T>,
        objects: impl Iterator<Item = &'a T>,
    ) -> Result<Reply> {
        let view = self.view();
        let (media, with_ids) = match self.param("format").as_deref() {
            None | Some("records") => ("query.records", false),
            Some("idrecords") => ("query.idrecords", true),
            Some(other) => return Err(ApiError::bad(format!("Unsupported format \"{other}\"."))),
        };
        let filter = Filter::parse(&self.param("filter").unwrap_or_default())?;
        let (ascending, descending) = (self.param("sortAsc"), self.param("sortDesc"));
        let fields = self.param("fields");
        let fields: Option<Vec<_>> = fields.as_ref().map(|fields| fields.split(',').collect());
        let sorted_by = ascending.as_deref().or(descending.as_deref());
        let named = filter.attributes().into_iter().chain(sorted_by);
        for attribute in named.chain(fields.iter().flatten().copied()) {
            require!(
                kind.has(attribute),
                "Bad request: query {name} has no field \"{attribute}\"."
            );
        }

        let mut rows: Vec<_> = objects
            .filter(|it| filter.matches(&|attribute| kind.value(view, it, attribute)))
            .collect();
        if let Some(attribute) = sorted_by {
            let key = |row: &T| kind.value(view, row, attribute).unwrap_or_default();
            rows.sort_by(|left, right| compare(&key(left), &key(right)));
        }
        if ascending.is_none() && descending.is_some() {
            rows.reverse();
        }

        let size = self.count("pageSize", DEFAULT_PAGE_SIZE)?.min(self.state.config.largest_page);
        let (page, pages) = (self.count("page", 1)?, rows.len().div_ceil(size).max(1));
        require!(page <= pages, "Invalid page number {page}: the last page is {pages}.");
        let next = (page < pages).then(|| {
            let link = Element::new("Link").attr("rel", "nextPage").attr("type", media_type(media));
            link.attr("href", self.url_with("page", page + 1))
        });
        let shown = rows.iter().skip((page - 1) * size).take(size);
        let result = Element::new("QueryResultRecords")
            .attr("name", name)
            .attr("page", page)
            .attr("pageSize", size)
            .attr("total", rows.len())
            .attr("href", self.url_with("page", page))
            .attr("type", media_type(media))
            .children(next)
            .children(shown.map(|row| kind.record(view, row, with_ids, fields.as_deref())));
        Ok(Reply::Xml(media, result))
    }
}

/// How a filter or a list of fields names the entry.
fn field_name(entry: &Entry) -> String {
    format!("metadata{}:{}", if entry.is_system { "@SYSTEM" } else { "" }, entry.key)
}

impl<T: Entity> Kind<T> {
    fn has(&self, attribute: &str) -> bool {
        ["id", "href", "name"].contains(&attribute)
            || attribute.starts_with("metadata:")
            || attribute.starts_with("metadata@SYSTEM:")
            || self.columns.iter().any(|(name, _)| *name == attribute)
    }

    fn value(&self, view: View, object: &T, attribute: &str) -> Option<String> {
        let id = (self.id)(object);
        match attribute {
            "id" | "href" => Some(id.to_owned()),
            "name" => Some(object.name().to_owned()),
            _ if attribute.starts_with("metadata") => {
                let entry =
                    view.state.metadata(id).into_iter().find(|it| field_name(it) == attribute)?;
                let kind = entry.kind.trim_start_matches("Metadata").trim_end_matches("Value");
                Some(format!("{kind}:{}", entry.value))
            }
            _ => match self.columns.iter().find(|(name, _)| *name == attribute)?.1(view, object) {
                Cell::Text(text) | Cell::Object(text) | Cell::Unshown(text) => Some(text),
                Cell::Empty => None,
            },
        }
    }

    fn record(&self, view: View, object: &T, with_ids: bool, fields: Option<&[&str]>) -> Element {
        let id = (self.id)(object);
        let is_wanted = |name: &str| fields.is_none_or(|fields| fields.contains(&name));
        let head = Element::new(self.element)
            .attr("href", view.href(id))
            .attr_if("id", with_ids.then_some(id))
            .attr_if("name", is_wanted("name").then(|| object.name()));
        let columns = self.columns.iter().filter(|(name, _)| is_wanted(name));
        let record = columns.fold(head, |record, (name, cell)| match cell(view, object) {
            Cell::Object(id) if !with_ids => record.attr(name, view.href(&id)),
            Cell::Text(text) | Cell::Object(text) => record.attr(name, text),
            Cell::Unshown(_) | Cell::Empty => record,
        });
        let has_metadata = fields.is_some_and(|it| it.iter().any(|it| it.starts_with("metadata")));
        record.children(has_metadata.then(|| {
            let entries = view.state.metadata(id).into_iter();
            view.metadata(id, entries.filter(|entry| is_wanted(&field_name(entry))))
        }))
    }
}
