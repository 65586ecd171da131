//! The lifecycle of an entry in one of the cluster's config files.

use iac_core::backend::{
    Intent, Operation, Recovery, Review, Schema, TerraformEntry, Verb, async_trait,
};
use iac_core::{Context, Error, Result};

use crate::Connection;
use crate::api::admin::Collection;
use crate::api::{self, Client, Params};

/// What [`resource!`] makes a resource of.
#[async_trait]
pub(super) trait Entry: Schema {
    /// What messages call it.
    const WHAT: &'static str;

    /// The file that holds it. Each write locks that across the cluster.
    const FILE: &'static str = "user.cfg";

    /// Its id, in the form that an import takes.
    fn id(&self) -> String;

    /// Whether Proxmox could hold an entry with this id. A plan asks about no other.
    fn is_well_formed(_id: &str) -> bool {
        true
    }

    /// Its options, as a creation sends them. Secrets are left out.
    fn options(&self) -> Params;

    fn review(planned: &Self::Planned, review: &mut Review<'_, Self>);

    async fn check(
        planned: &Self::Planned,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()>;

    async fn check_delete(&self, _api: &Connection) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    async fn fetch(id: &str, client: &Client) -> Result<Option<Self>>;

    /// The ids of all that the caller may see.
    async fn names(client: &Client) -> Result<Vec<String>>;

    /// Whether the entry `id` belongs to Proxmox itself.
    fn is_built_in(_id: &str) -> bool {
        false
    }

    /// Makes it, and returns it with anything that only the reply tells.
    async fn add(&self, client: &Client) -> api::Result<Self>;

    async fn change(&self, prior: &Self, client: &Client, op: &Operation) -> api::Result<()>;

    /// Clears away what would block [`remove`](Self::remove).
    async fn vacate(&self, _api: &Connection) -> api::Result<()> {
        Ok(())
    }

    async fn remove(&self, client: &Client) -> api::Result<()>;

    /// Takes from `known` what Proxmox does not report.
    fn completed(self, _known: &Self) -> Self {
        self
    }

    /// Leaves out what is as by default, so that an import reads as one would declare it.
    fn omit_defaults(&mut self) {}

    /// Takes from Terraform's entry what Proxmox does not report.
    fn adopted(self, _entry: TerraformEntry<'_>) -> Self {
        self
    }

    /// What becomes of one that was made by a request whose reply was lost.
    fn rediscovered(self) -> Recovery<Self> {
        Recovery::Ours(self)
    }
}

pub(super) async fn read<E: Entry>(known: &E, client: &Client) -> Result<Option<E>> {
    Ok(E::fetch(&known.id(), client).await?.map(|found| found.completed(known)))
}

async fn read_back<E: Entry>(written: &E, client: &Client) -> Result<E> {
    let found = read(written, client).await.map_err(Error::uncertain)?;
    found.context(format!("the {} {:?} is gone", E::WHAT, written.id()))
}

/// An entry has no room for a mark of ours. The checkpoint says instead that its name was free
/// just before we asked for it, and that Proxmox has not refused.
pub(super) async fn create<E: Entry>(entry: &E, client: &Client, op: &Operation) -> Result<E> {
    if E::fetch(&entry.id(), client).await?.is_some() {
        return Err(taken::<E>(&entry.id()));
    }
    op.checkpoint(&true).await?;
    match entry.add(client).await {
        // What was just revealed must reach state, whether or not the entry can be read back.
        Ok(made) => Ok(read_back(&made, client).await.unwrap_or(made)),
        Err(error) if error.is_uncertain() => Err(error.into()),
        Err(refusal) => op.checkpoint(&false).await.and(Err(refusal.into())),
    }
}

pub(super) async fn update<E: Entry>(
    entry: &E,
    prior: &E,
    client: &Client,
    op: &Operation,
) -> Result<E> {
    entry.change(prior, client, op).await?;
    read_back(entry, client).await
}

pub(super) async fn recover<E: Entry>(
    known: &E,
    client: &Client,
    intent: &Intent,
) -> Result<Recovery<E>> {
    let is_creation = intent.verb() == Verb::Create;
    if is_creation && intent.checkpoint::<bool>()? != Some(true) {
        return Ok(Recovery::Absent);
    }
    let Some(found) = read(known, client).await? else { return Ok(Recovery::Absent) };
    if !is_creation {
        return Ok(Recovery::Ours(found));
    }
    let (sent, present) = (known.options(), found.options());
    Ok(match sent.iter().find(|(key, value)| present.get(key) != Some(value)) {
        None => found.rediscovered(),
        Some((key, _)) => Recovery::Ambiguous(format!(
            "the {} {:?} exists, but with another `{key}` than that run sent",
            E::WHAT,
            known.id()
        )),
    })
}

pub(super) fn taken<E: Entry>(id: &str) -> Error {
    Error::new(format!("the {} {id:?} exists already", E::WHAT))
        .with_detail(format!("To manage it here, import it with the id {id:?}."))
}

/// Sends the options in which `after` differs from `before`, with those named in `always`.
pub(super) async fn send_difference<E: Entry, T>(
    collection: Collection<T>,
    id: &str,
    (before, after): (&E, &E),
    always: &[&str],
) -> api::Result<()> {
    let (before, after) = (before.options(), after.options());
    if before == after {
        return Ok(());
    }
    let differs =
        |(key, value): &(&str, &str)| before.get(key) != Some(value) || always.contains(key);
    let gone = before.iter().map(|(key, _)| key).filter(|key| after.get(key).is_none());
    let (set, gone): (Params, Vec<&str>) = (after.iter().filter(differs).collect(), gone.collect());
    collection.update(id, &set, &gone).await
}

/// Text that is not empty.
pub(super) fn filled(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}

/// A list in one spelling whatever its order, unless it is empty.
pub(super) fn joined<'a, T: ToString + 'a>(
    items: impl IntoIterator<Item = &'a T>,
) -> Option<String> {
    let mut items: Vec<String> = items.into_iter().map(T::to_string).collect();
    items.sort();
    items.dedup();
    (!items.is_empty()).then(|| items.join(","))
}

/// Implements `Resource` for an [`Entry`].
macro_rules! resource {
    ($entry:ident, $name:literal, aliases: $aliases:expr, import: $forms:expr) => {
        const _: () = {
            use iac_core::Result;
            use iac_core::backend::{
                Found, Intent, Limit, Operation, Reading, Recovery, Resource, Review, Schema,
                TerraformEntry, Verb, async_trait,
            };
            use $crate::Connection;
            use $crate::resources::admin::entry::{self, Entry};

            #[async_trait]
            impl Resource for $entry {
                const TYPE_NAME: &'static str = $name;
                const TERRAFORM_ALIASES: &'static [&'static str] = &$aliases;
                const IMPORT_FORMS: &'static [&'static str] = &$forms;
                type Provider = $crate::Proxmox;

                fn review(planned: &<Self as Schema>::Planned, review: &mut Review<'_, Self>) {
                    <Self as Entry>::review(planned, review);
                }

                async fn check(
                    planned: &<Self as Schema>::Planned,
                    review: &mut Review<'_, Self>,
                    api: &Connection,
                ) -> Result<()> {
                    <Self as Entry>::check(planned, review, api).await
                }

                async fn check_delete(&self, api: &Connection) -> Result<Vec<String>> {
                    Entry::check_delete(self, api).await
                }

                async fn create(&self, api: &Connection, op: &Operation) -> Result<Self> {
                    entry::create(self, api.client(), op).await
                }

                async fn read(&self, api: &Connection, _: &Reading) -> Result<Option<Self>> {
                    entry::read(self, api.client()).await
                }

                async fn update(
                    &self,
                    prior: &Self,
                    api: &Connection,
                    op: &Operation,
                ) -> Result<Self> {
                    entry::update(self, prior, api.client(), op).await
                }

                async fn delete(&self, api: &Connection, _: &Operation) -> Result<()> {
                    self.vacate(api).await?;
                    Ok(self.remove(api.client()).await?)
                }

                async fn recover(
                    &self,
                    api: &Connection,
                    intent: &Intent,
                ) -> Result<Recovery<Self>> {
                    entry::recover(self, api.client(), intent).await
                }

                fn limits(&self, _: Verb) -> Vec<Limit> {
                    vec![Limit::new(Self::FILE, 2)]
                }

                async fn import(id: &str, api: &Connection, _: &Reading) -> Result<Option<Self>> {
                    let mut found = Self::fetch(id, api.client()).await?;
                    found.iter_mut().for_each(Self::omit_defaults);
                    Ok(found)
                }

                async fn adopt(
                    entry: TerraformEntry<'_>,
                    api: &Connection,
                    _: &Reading,
                ) -> Result<Option<Self>> {
                    let found = Self::fetch(&entry.text("id")?, api.client()).await?;
                    Ok(found.map(|found| found.adopted(entry)))
                }

                async fn import_id(&self, _: &Connection) -> Result<Option<String>> {
                    Ok(Some(Entry::id(self)))
                }

                async fn discover(api: &Connection) -> Result<Vec<Found>> {
                    let names = Self::names(api.client()).await?.into_iter();
                    let own = names.filter(|id| !Self::is_built_in(id));
                    Ok(own.map(|id| Found::new(&id, &id)).collect())
                }
            }
        };
    };
}

pub(super) use resource;
