//! A backend of one resource, which can be given the flaws that real ones have.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use iac_core::backend::*;
use iac_core::{MiB, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    UpdateDoesNothing,
    DeleteDoesNothing,
    ReadTrustsState,
    ImportDropsQuota,
    ListsNothing,
    CannotList,
    NeverRecovers,
}

#[derive(Default)]
pub struct Contents {
    /// By id, each with the token of its creation.
    pub buckets: BTreeMap<String, (Bucket, String)>,
    made: usize,
}

#[derive(Clone, Default)]
pub struct Storage {
    pub flaw: Option<Flaw>,
    pub contents: Arc<Mutex<Contents>>,
}

impl Storage {
    pub fn contents(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().unwrap()
    }

    pub fn add(&self, bucket: &Bucket, token: &str) -> Bucket {
        let mut contents = self.contents();
        contents.made += 1;
        let bucket = Bucket { id: format!("b-{}", contents.made), ..bucket.clone() };
        contents.buckets.insert(bucket.id.clone(), (bucket.clone(), token.to_owned()));
        bucket
    }

    fn get(&self, id: &str) -> Option<Bucket> {
        self.contents().buckets.get(id).map(|(bucket, _)| bucket.clone())
    }

    fn has(&self, flaw: Flaw) -> bool {
        self.flaw == Some(flaw)
    }
}

#[async_trait]
impl Provider for Storage {
    const NAME: &'static str = "storage";
    const TERRAFORM_SOURCE: Option<&'static str> = Some("acme/storage");
    type Connection = Self;

    async fn connect(&self) -> Result<Self> {
        Ok(self.clone())
    }

    fn register(types: &mut Types<Self>) {
        types.add::<Bucket>();
    }
}

#[derive(Clone, Debug, Default, Schema)]
pub struct Bucket {
    #[iac(replace)]
    pub name: String,
    pub quota: Option<MiB>,
    pub tags: Option<Vec<String>>,
    #[iac(output)]
    pub id: String,
}

#[async_trait]
impl Resource for Bucket {
    const TYPE_NAME: &'static str = "storage_bucket";
    const IMPORT_FORMS: &'static [&'static str] = &["b-NUMBER"];
    type Provider = Storage;

    async fn create(&self, storage: &Storage, op: &Operation) -> Result<Self> {
        Ok(storage.add(self, op.token()))
    }

    async fn read(&self, storage: &Storage, _: &Reading) -> Result<Option<Self>> {
        let is_echo = storage.has(Flaw::ReadTrustsState) || storage.has(Flaw::ImportDropsQuota);
        Ok(storage.get(&self.id).map(|found| if is_echo { self.clone() } else { found }))
    }

    async fn update(&self, _: &Self, storage: &Storage, _: &Operation) -> Result<Self> {
        if !storage.has(Flaw::UpdateDoesNothing) {
            storage.contents().buckets.get_mut(&self.id).unwrap().0 = self.clone();
        }
        Ok(self.clone())
    }

    async fn delete(&self, storage: &Storage, _: &Operation) -> Result<()> {
        if !storage.has(Flaw::DeleteDoesNothing) {
            storage.contents().buckets.remove(&self.id);
        }
        Ok(())
    }

    async fn recover(&self, storage: &Storage, intent: &Intent) -> Result<Recovery<Self>> {
        let found = match intent.verb() {
            Verb::Create if storage.has(Flaw::NeverRecovers) => None,
            Verb::Create => {
                let contents = storage.contents();
                let own = contents.buckets.values().find(|(_, token)| token == intent.token());
                own.map(|(bucket, _)| bucket.clone())
            }
            _ => storage.get(&self.id),
        };
        Ok(found.map_or(Recovery::Absent, Recovery::Ours))
    }

    async fn import(id: &str, storage: &Storage, _: &Reading) -> Result<Option<Self>> {
        let keeps = !storage.has(Flaw::ImportDropsQuota);
        Ok(storage.get(id).map(|found| Self { quota: found.quota.filter(|_| keeps), ..found }))
    }

    async fn import_id(&self, _: &Storage) -> Result<Option<String>> {
        Ok(Some(self.id.clone()))
    }

    async fn discover(storage: &Storage) -> Result<Vec<Found>> {
        if storage.has(Flaw::CannotList) {
            return Err("permission denied".into());
        }
        let contents = storage.contents();
        let listed = contents.buckets.values().filter(|_| !storage.has(Flaw::ListsNothing));
        let found = |bucket: &Bucket| {
            Found::new(&bucket.id, &bucket.name).tags(bucket.tags.iter().flatten())
        };
        Ok(listed.map(|(bucket, _)| found(bucket)).collect())
    }
}
