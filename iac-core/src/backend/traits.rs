//! The three traits that a backend implements.

use std::marker::PhantomData;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::join_all;
use serde_json::Value as Json;

use super::erased::{ResourceKind, resource_kind};
use super::{
    Batch, Found, Host, Inspection, Intent, Job, Limit, Operation, Reading, Recovery, Review,
    TerraformEntry, Verb,
};
use crate::schema::Schema;
use crate::{Error, Result};

/// The connection that the provider `P` gives its resources.
pub type Connection<P> = <P as Provider>::Connection;

/// The settings for one platform, declared with [`Scope::provider`](crate::Scope::provider).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a provider",
    note = "make one from a client's settings with its `from`, as in `Proxmox::from(config)`"
)]
#[async_trait]
pub trait Provider: Sized + Send + Sync + 'static {
    /// The provider's name in state, such as `proxmox`: lower-case letters, digits and dashes.
    const NAME: &'static str;

    /// Whether its objects exist only in state, so that they need no refresh, `check` or intent.
    #[doc(hidden)]
    const STATE_ONLY: bool = false;

    /// The Terraform provider whose entries it can adopt, such as `bpg/proxmox`.
    const TERRAFORM_SOURCE: Option<&'static str> = None;

    /// What resources talk to. It lives for one plan and its apply, so it may cache facts.
    type Connection: Send + Sync + 'static;

    /// Logs in. It is called only if something needs the platform, and never in offline tests.
    async fn connect(&self) -> Result<Self::Connection>;

    /// Lists the provider's resources, so that they can be destroyed once no longer declared.
    fn register(types: &mut Types<Self>);

    /// What identifies the cluster or organisation itself, whatever its URL.
    ///
    /// It is stored with each object, so that another server is refused instead of being read as
    /// "everything is gone".
    async fn platform_id(_connection: &Self::Connection) -> Result<Option<String>> {
        Ok(None)
    }

    /// Tells [`check`](crate::Engine::check) the platform's version, who is logged in, and which of
    /// the permissions that the stack needs are missing. It must change nothing.
    async fn inspect(_connection: &Self::Connection, report: &mut Inspection<'_>) -> Result<()> {
        report.unchecked("This backend does not report permissions.");
        Ok(())
    }

    /// Puts into effect the edits that resources of this [`Resource::COMMIT_GROUP`] have staged.
    async fn commit(_connection: &Self::Connection, group: &str) -> Result<()> {
        Err(Error::new(format!("the provider {} cannot commit `{group}`", Self::NAME)))
    }
}

/// The resource types of the provider `P`.
#[derive(Debug)]
pub struct Types<P> {
    pub(crate) kinds: Vec<&'static dyn ResourceKind>,
    provider: PhantomData<fn(P)>,
}

impl<P: Provider> Types<P> {
    pub(crate) fn of_provider() -> Self {
        let mut types = Self { kinds: Vec::new(), provider: PhantomData };
        P::register(&mut types);
        types
    }

    /// Adds the resource type `R`.
    pub fn add<R: Resource<Provider = P>>(&mut self) -> &mut Self {
        self.kinds.push(resource_kind::<R>());
        self
    }
}

/// An object that the engine creates, reads, updates and deletes.
///
/// The calls get plain values. In place of a stored secret they get its digest; `read` hands that
/// back to say that the secret is still there.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a resource",
    note = "declare a look-up with `s.data(..)`, and pass a part to its resource's builder"
)]
#[async_trait]
pub trait Resource: Schema {
    /// The type's name in addresses and state, such as `proxmox_virtual_environment_vm`.
    const TYPE_NAME: &'static str;

    /// The layout of the stored attributes. Raise it together with [`upgrade`](Self::upgrade).
    const SCHEMA_VERSION: u64 = 0;

    /// Set where the platform only stages this type's edits. [`Provider::commit`] then runs once
    /// for the group, before anything outside it that depends on them.
    const COMMIT_GROUP: Option<&'static str> = None;

    /// The forms of id that [`import`](Self::import) takes, such as `NODE/VMID`, for messages.
    const IMPORT_FORMS: &'static [&'static str] = &[];

    /// The Terraform provider that has this type, if not [`Provider::TERRAFORM_SOURCE`].
    const TERRAFORM_SOURCE: Option<&'static str> = <Self::Provider as Provider>::TERRAFORM_SOURCE;

    /// Whether that provider can import the type. If not, there is no `import` block for it.
    const TERRAFORM_IMPORTS: bool = true;

    /// Arguments that its import can leave unlike the configuration, and that force a replacement.
    /// A comment on the `import` block names them.
    const TERRAFORM_IGNORES: &'static [&'static str] = &[];

    /// Other names under which that provider stores the same kind of object.
    const TERRAFORM_ALIASES: &'static [&'static str] = &[];

    /// The provider that it belongs to.
    type Provider: Provider;

    /// Creates the object, and returns it as it now is.
    ///
    /// An error means that nothing was created, unless it is [uncertain](Error::uncertain) or
    /// follows a [checkpoint](Operation::checkpoint). Then [`recover`](Self::recover) is asked.
    async fn create(&self, api: &Connection<Self::Provider>, op: &Operation) -> Result<Self>;

    /// Reads the object. `None` drops it from state, so it must mean "this does not exist".
    async fn read(
        &self,
        api: &Connection<Self::Provider>,
        reading: &Reading,
    ) -> Result<Option<Self>>;

    /// Changes `prior` into `self`, in which fields that the user does not manage equal `prior`'s.
    ///
    /// It may be left out if every field is `replace`.
    async fn update(
        &self,
        prior: &Self,
        _api: &Connection<Self::Provider>,
        op: &Operation,
    ) -> Result<Self> {
        match op.changes().first() {
            None => Ok(prior.clone()),
            Some(change) => {
                Err(format!("{} cannot update `{}` in place", Self::TYPE_NAME, change.path())
                    .into())
            }
        }
    }

    /// Deletes the object.
    async fn delete(&self, api: &Connection<Self::Provider>, op: &Operation) -> Result<()>;

    /// Validates and normalises a declaration, without the platform. It also runs in offline tests.
    ///
    /// If some values are unknown when planning, it runs again before the change is applied.
    fn review(_planned: &Self::Planned, _review: &mut Review<'_, Self>) {}

    /// Goes on from [`review`](Self::review) with facts from the platform. It must change nothing.
    async fn check(
        _planned: &Self::Planned,
        _review: &mut Review<'_, Self>,
        _api: &Connection<Self::Provider>,
    ) -> Result<()> {
        Ok(())
    }

    /// Has a say in a plan that deletes or replaces this object: gives warnings, or fails the plan.
    ///
    /// It runs after every declaration has passed its [`check`](Self::check), and also for a destroy.
    async fn check_delete(&self, _api: &Connection<Self::Provider>) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Finds out what became of an operation whose end was not recorded.
    ///
    /// `self` is the declared object for a create, and the stored one otherwise. By default the
    /// object is read. That cannot prove who created it, so after a create anything but "no object
    /// has this identity" is ambiguous.
    async fn recover(
        &self,
        api: &Connection<Self::Provider>,
        intent: &Intent,
    ) -> Result<Recovery<Self>> {
        let is_create = intent.verb() == Verb::Create;
        if is_create && self.encode()?.identity(Self::SPEC).is_none() {
            return Ok(Recovery::Ambiguous("there is no way to look the object up".to_owned()));
        }
        Ok(match self.read(api, intent.reading()).await? {
            None => Recovery::Absent,
            Some(_) if is_create => Recovery::Ambiguous(
                "it exists, but nothing shows that this stack made it".to_owned(),
            ),
            Some(found) => Recovery::Ours(found),
        })
    }

    /// How long an operation may take, unless the stack says otherwise.
    fn timeout(&self, _verb: Verb) -> Duration {
        Duration::from_secs(30 * 60)
    }

    /// The limits that an operation counts against. They hold across the provider's types.
    fn limits(&self, _verb: Verb) -> Vec<Limit> {
        Vec::new()
    }

    /// The batch that this object's reads and operations belong to.
    fn batch(&self) -> Option<Batch> {
        None
    }

    /// The most operations in a batch, if the provider's settings overrule [`Batch::at_most`].
    fn batch_size(_api: &Connection<Self::Provider>) -> Option<usize> {
        None
    }

    /// Runs ready operations that share a [`batch`](Self::batch), and finishes each.
    async fn apply_batch(api: &Connection<Self::Provider>, jobs: Vec<Job<Self>>) {
        join_all(jobs.into_iter().map(|job| job.run(api))).await;
    }

    /// Reads all objects that share a [`batch`](Self::batch), and answers in the same order.
    async fn read_batch(
        api: &Connection<Self::Provider>,
        objects: &[(Self, Reading)],
    ) -> Result<Vec<Option<Self>>> {
        let mut found = Vec::with_capacity(objects.len());
        for (object, reading) in objects {
            found.push(object.read(api, reading).await?);
        }
        Ok(found)
    }

    /// Reads the whole object that `id` names, or gives `None` if there is none. It changes nothing.
    ///
    /// Leave out what the platform does not report: such fields are taken as declared.
    async fn import(
        _id: &str,
        _api: &Connection<Self::Provider>,
        _reading: &Reading,
    ) -> Result<Option<Self>> {
        Err(format!("{} cannot be imported", Self::TYPE_NAME).into())
    }

    /// As [`import`](Self::import), for the object that Terraform has stored as `entry`.
    async fn adopt(
        entry: TerraformEntry<'_>,
        api: &Connection<Self::Provider>,
        reading: &Reading,
    ) -> Result<Option<Self>> {
        Self::import(&entry.text("id")?, api, reading).await
    }

    /// Restates an object that is being imported or adopted in the terms of its declaration, before
    /// the two are compared. It changes nothing, and `None` leaves the object as it was found.
    ///
    /// It is for types whose `read` follows only what is declared, or that can be declared in
    /// several ways.
    async fn align(
        &self,
        _planned: &Self::Planned,
        _api: &Connection<Self::Provider>,
    ) -> Result<Option<Self>> {
        Ok(None)
    }

    /// The id by which [`import`](Self::import) finds this object. Where Terraform's provider can
    /// import the type, it must take this id as well.
    async fn import_id(&self, _api: &Connection<Self::Provider>) -> Result<Option<String>> {
        Ok(None)
    }

    /// Lists the objects of this type, managed or not, under the ids that
    /// [`import_id`](Self::import_id) gives. Leave out those that the platform itself owns.
    async fn discover(_api: &Connection<Self::Provider>) -> Result<Vec<Found>> {
        Ok(Vec::new())
    }

    /// The machines that this object stands for in an inventory.
    fn hosts(&self) -> Vec<Host> {
        Vec::new()
    }

    /// Rewrites attributes that were stored under an older [`SCHEMA_VERSION`](Self::SCHEMA_VERSION).
    fn upgrade(stored_version: u64, _attributes: Json) -> Result<Json> {
        Err(format!("{} cannot read its schema version {stored_version}", Self::TYPE_NAME).into())
    }
}

/// A look-up. It is read while planning, or during apply if it depends on a pending change.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a look-up",
    note = "declare a resource with `s.resource(..)`"
)]
#[async_trait]
pub trait DataSource: Schema {
    /// The type's name in addresses, such as `proxmox_virtual_environment_nodes`.
    const TYPE_NAME: &'static str;

    /// The provider that it belongs to.
    type Provider: Provider;

    /// Returns `self` with its outputs filled in.
    async fn read(&self, api: &Connection<Self::Provider>) -> Result<Self>;
}
