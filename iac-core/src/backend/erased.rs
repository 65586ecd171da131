//! The backend traits without their types, as the engine calls them.

use std::any::Any;
use std::collections::HashMap;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value as Json;

use super::{
    Batch, Connection, DataSource, Draft, Found, Host, Inspection, Intent, Job, Limit, Operation,
    Provider, Reading, Recovery, Resource, Review, TerraformEntry, Verb, Work,
};
use crate::data::{BlockSpec, Data};
use crate::{Error, Result};

/// An open connection to a platform.
#[derive(Clone)]
pub(crate) struct Link {
    connection: Arc<dyn Any + Send + Sync>,
    provider: Arc<dyn AnyProvider>,
    /// The provider's name, with its alias after a dot.
    pub name: Arc<str>,
    pub platform: Option<Arc<str>>,
    /// The same for all providers that reach one platform: what limits and claims are scoped by.
    pub realm: Arc<str>,
}

impl Link {
    pub(crate) async fn open(provider: Arc<dyn AnyProvider>, name: &Arc<str>) -> Result<Self> {
        let (connection, platform) = provider.connect().await?;
        let platform = platform.map(Arc::<str>::from);
        let realm = platform.clone().unwrap_or_else(|| name.clone());
        Ok(Self { connection, provider, name: name.clone(), platform, realm })
    }

    pub(crate) async fn commit(&self, group: &str) -> Result<()> {
        self.provider.commit(self, group).await
    }

    fn typed<P: Provider>(&self) -> Result<&Connection<P>> {
        let clash = || Error::new(format!("two different providers are both named {}", P::NAME));
        self.connection.downcast_ref().ok_or_else(clash)
    }
}

pub(crate) type Links = HashMap<Arc<str>, Link>;

type Connected = (Arc<dyn Any + Send + Sync>, Option<String>);

#[async_trait]
pub(crate) trait AnyProvider: Send + Sync {
    async fn connect(&self) -> Result<Connected>;
    async fn commit(&self, link: &Link, group: &str) -> Result<()>;
    async fn inspect(&self, link: &Link, report: &mut Inspection<'_>) -> Result<()>;
    fn is_state_only(&self) -> bool;
}

#[async_trait]
impl<P: Provider> AnyProvider for P {
    async fn connect(&self) -> Result<Connected> {
        let connection = Provider::connect(self).await?;
        let platform = P::platform_id(&connection).await?;
        Ok((Arc::new(connection), platform))
    }

    async fn commit(&self, link: &Link, group: &str) -> Result<()> {
        <P as Provider>::commit(link.typed::<P>()?, group).await
    }

    async fn inspect(&self, link: &Link, report: &mut Inspection<'_>) -> Result<()> {
        <P as Provider>::inspect(link.typed::<P>()?, report).await
    }

    fn is_state_only(&self) -> bool {
        P::STATE_ONLY
    }
}

/// What a resource type's constants say.
pub(crate) struct TypeInfo {
    pub name: &'static str,
    pub spec: &'static BlockSpec,
    pub schema_version: u64,
    pub commit_group: Option<&'static str>,
    pub provider: &'static str,
    pub state_only: bool,
    pub import_forms: &'static [&'static str],
    pub terraform_source: Option<&'static str>,
    pub terraform_imports: bool,
    pub terraform_ignores: &'static [&'static str],
    pub terraform_aliases: &'static [&'static str],
}

/// How one operation is to be scheduled.
pub(crate) struct Terms {
    pub batch: Option<Batch>,
    pub limits: Vec<Limit>,
    pub timeout: Duration,
}

#[async_trait]
pub(crate) trait ResourceKind: Send + Sync {
    fn info(&self) -> &'static TypeInfo;
    fn upgrade(&self, stored_version: u64, attributes: Json) -> Result<Json>;
    fn terms(&self, object: &Data, verb: Verb) -> Result<Terms>;
    fn batch_size(&self, link: &Link) -> Result<Option<usize>>;
    fn review(&self, draft: &mut Draft) -> Result<()>;
    async fn check_delete(&self, link: &Link, object: &Data) -> Result<Vec<String>>;
    async fn check(&self, draft: &mut Draft, link: &Link) -> Result<()>;
    async fn read(&self, link: &Link, objects: Vec<(&Data, Reading)>) -> Result<Vec<Option<Data>>>;
    async fn recover(&self, link: &Link, object: &Data, intent: &Intent) -> Result<Recovery<Data>>;
    async fn apply(&self, link: &Link, jobs: Vec<(Work<Data>, Operation)>);
    async fn import(&self, link: &Link, id: &str, reading: &Reading) -> Result<Option<Data>>;
    async fn adopt(
        &self,
        link: &Link,
        entry: TerraformEntry<'_>,
        reading: &Reading,
    ) -> Result<Option<Data>>;
    async fn align(&self, link: &Link, object: &Data, declared: &Data) -> Result<Option<Data>>;
    async fn import_id(&self, link: &Link, object: &Data) -> Result<Option<String>>;
    async fn discover(&self, link: &Link) -> Result<Vec<Found>>;
    fn hosts(&self, object: &Data) -> Result<Vec<Host>>;
}

impl fmt::Debug for dyn ResourceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.info().name)
    }
}

#[async_trait]
pub(crate) trait DataKind: Send + Sync {
    async fn read(&self, link: &Link, query: &Data) -> Result<Data>;
}

struct Kind<T>(PhantomData<fn() -> T>);

pub(crate) fn resource_kind<R: Resource>() -> &'static dyn ResourceKind {
    &Kind::<R>(PhantomData)
}

pub(crate) fn data_kind<D: DataSource>() -> &'static dyn DataKind {
    &Kind::<D>(PhantomData)
}

#[async_trait]
impl<D: DataSource> DataKind for Kind<D> {
    async fn read(&self, link: &Link, query: &Data) -> Result<Data> {
        let answer = D::decode(query)?.read(link.typed::<D::Provider>()?).await?;
        Ok(answer.encode()?.completed_from(D::SPEC, query))
    }
}

fn prior_of<R: Resource>(draft: &Draft) -> Result<Option<R>> {
    draft.prior.as_ref().map(|prior| R::decode(&prior.object)).transpose()
}

fn typed_work<R: Resource>(work: &Work<Data>) -> Result<Work<R>> {
    Ok(match work {
        Work::Create(desired) => Work::Create(R::decode(desired)?),
        Work::Update { prior, desired } => {
            Work::Update { prior: R::decode(prior)?, desired: R::decode(desired)? }
        }
        Work::Delete(prior) => Work::Delete(R::decode(prior)?),
    })
}

#[async_trait]
impl<R: Resource> ResourceKind for Kind<R> {
    fn info(&self) -> &'static TypeInfo {
        &const {
            TypeInfo {
                name: R::TYPE_NAME,
                spec: R::SPEC,
                schema_version: R::SCHEMA_VERSION,
                commit_group: R::COMMIT_GROUP,
                provider: R::Provider::NAME,
                state_only: R::Provider::STATE_ONLY,
                import_forms: R::IMPORT_FORMS,
                terraform_source: R::TERRAFORM_SOURCE,
                terraform_imports: R::TERRAFORM_IMPORTS,
                terraform_ignores: R::TERRAFORM_IGNORES,
                terraform_aliases: R::TERRAFORM_ALIASES,
            }
        }
    }

    fn upgrade(&self, stored_version: u64, attributes: Json) -> Result<Json> {
        R::upgrade(stored_version, attributes)
    }

    fn terms(&self, object: &Data, verb: Verb) -> Result<Terms> {
        let object = R::decode(object)?;
        Ok(Terms {
            batch: object.batch(),
            limits: object.limits(verb),
            timeout: object.timeout(verb),
        })
    }

    fn batch_size(&self, link: &Link) -> Result<Option<usize>> {
        link.typed::<R::Provider>().map(R::batch_size)
    }

    async fn check_delete(&self, link: &Link, object: &Data) -> Result<Vec<String>> {
        R::decode(object)?.check_delete(link.typed::<R::Provider>()?).await
    }

    fn review(&self, draft: &mut Draft) -> Result<()> {
        let (planned, prior) = (R::view(&draft.config), prior_of::<R>(draft)?);
        R::review(&planned, &mut Review { draft, prior: prior.as_ref() });
        Ok(())
    }

    async fn check(&self, draft: &mut Draft, link: &Link) -> Result<()> {
        let (planned, prior) = (R::view(&draft.config), prior_of::<R>(draft)?);
        let mut review = Review { draft, prior: prior.as_ref() };
        R::check(&planned, &mut review, link.typed::<R::Provider>()?).await
    }

    async fn read(&self, link: &Link, objects: Vec<(&Data, Reading)>) -> Result<Vec<Option<Data>>> {
        let mut typed = Vec::with_capacity(objects.len());
        for (object, reading) in objects {
            typed.push((R::decode(object)?, reading));
        }
        let found = R::read_batch(link.typed::<R::Provider>()?, &typed).await?;
        if found.len() != typed.len() {
            return Err(
                format!("{} did not answer for every object of a batch", R::TYPE_NAME).into()
            );
        }
        found.iter().map(|object| object.as_ref().map(R::encode).transpose()).collect()
    }

    async fn recover(&self, link: &Link, object: &Data, intent: &Intent) -> Result<Recovery<Data>> {
        Ok(match R::decode(object)?.recover(link.typed::<R::Provider>()?, intent).await? {
            Recovery::Ours(found) => Recovery::Ours(found.encode()?),
            Recovery::Broken(found) => Recovery::Broken(found.encode()?),
            Recovery::Absent => Recovery::Absent,
            Recovery::Running(what) => Recovery::Running(what),
            Recovery::Ambiguous(why) => Recovery::Ambiguous(why),
        })
    }

    async fn apply(&self, link: &Link, jobs: Vec<(Work<Data>, Operation)>) {
        let api = link.typed::<R::Provider>();
        let mut typed = Vec::with_capacity(jobs.len());
        for (work, operation) in jobs {
            match api.clone().and_then(|_| typed_work::<R>(&work)) {
                Ok(work) => typed.push(Job { work, operation }),
                Err(error) => operation.supervisor.finish(Err(error)),
            }
        }
        if let Ok(api) = api {
            R::apply_batch(api, typed).await;
        }
    }

    async fn import(&self, link: &Link, id: &str, reading: &Reading) -> Result<Option<Data>> {
        R::import(id, link.typed::<R::Provider>()?, reading)
            .await?
            .as_ref()
            .map(R::encode)
            .transpose()
    }

    async fn adopt(
        &self,
        link: &Link,
        entry: TerraformEntry<'_>,
        reading: &Reading,
    ) -> Result<Option<Data>> {
        R::adopt(entry, link.typed::<R::Provider>()?, reading)
            .await?
            .as_ref()
            .map(R::encode)
            .transpose()
    }

    async fn align(&self, link: &Link, object: &Data, declared: &Data) -> Result<Option<Data>> {
        let (object, planned) = (R::decode(object)?, R::view(declared));
        let aligned = object.align(&planned, link.typed::<R::Provider>()?).await?;
        aligned.as_ref().map(R::encode).transpose()
    }

    async fn import_id(&self, link: &Link, object: &Data) -> Result<Option<String>> {
        R::decode(object)?.import_id(link.typed::<R::Provider>()?).await
    }

    async fn discover(&self, link: &Link) -> Result<Vec<Found>> {
        R::discover(link.typed::<R::Provider>()?).await
    }

    fn hosts(&self, object: &Data) -> Result<Vec<Host>> {
        Ok(R::decode(object)?.hosts())
    }
}
