//! A volume. Those of one pool are changed in one request, and then formatted one by one.

use iac_core::Result;
use iac_core::backend::*;

use super::Cloud;

#[derive(Clone, Debug, Schema)]
pub struct Volume {
    #[iac(replace, identity)]
    pub name: String,
    #[iac(replace, default = "main".to_owned())]
    pub pool: String,
    /// The name of the server that holds it.
    #[iac(parent)]
    pub server: Option<String>,
    pub label: Option<String>,
    /// Shares its limit with the servers that have this tag.
    pub rack: Option<String>,
}

impl Volume {
    fn of(work: &Work<Self>) -> &Self {
        match work {
            Work::Create(volume) | Work::Update { desired: volume, .. } | Work::Delete(volume) => {
                volume
            }
        }
    }
}

#[async_trait]
impl Resource for Volume {
    const TYPE_NAME: &'static str = "cloud_volume";
    type Provider = Cloud;

    async fn create(&self, cloud: &Cloud, op: &Operation) -> Result<Self> {
        op.release_limits();
        cloud.change(format!("format {}", self.name), |_| Ok(self.clone())).await
    }

    async fn read(&self, cloud: &Cloud, _: &Reading) -> Result<Option<Self>> {
        Ok(cloud.world().volumes.get(&self.name).cloned())
    }

    async fn update(&self, _: &Self, _: &Cloud, _: &Operation) -> Result<Self> {
        Ok(self.clone())
    }

    async fn delete(&self, _: &Cloud, _: &Operation) -> Result<()> {
        Ok(())
    }

    async fn recover(&self, cloud: &Cloud, intent: &Intent) -> Result<Recovery<Self>> {
        let is_ours = intent.checkpoint::<String>()?.is_some() || intent.verb() != Verb::Create;
        let found = self.read(cloud, intent.reading()).await?.filter(|_| is_ours);
        Ok(found.map_or(Recovery::Absent, Recovery::Ours))
    }

    fn batch(&self) -> Option<Batch> {
        Some(Batch::new(&self.pool).at_most(5))
    }

    fn batch_size(cloud: &Cloud) -> Option<usize> {
        cloud.world().batch_size
    }

    fn limits(&self, _: Verb) -> Vec<Limit> {
        let rack = self.rack.iter().map(|rack| Limit::new(rack, 2));
        rack.chain([Limit::new(&self.pool, 1)]).collect()
    }

    async fn apply_batch(cloud: &Cloud, jobs: Vec<Job<Self>>) {
        let mut sent = Ok(());
        for job in &jobs {
            sent = sent.and(job.operation().checkpoint(&"sent").await);
        }
        if sent.is_ok() {
            let request = format!("batch {} of {}", Self::of(jobs[0].work()).pool, jobs.len());
            let changed = cloud.change(request, |world| {
                for job in &jobs {
                    let volume = Self::of(job.work());
                    match job.work() {
                        Work::Delete(_) => world.volumes.remove(&volume.name),
                        _ => world.volumes.insert(volume.name.clone(), volume.clone()),
                    };
                }
                Ok(())
            });
            sent = changed.await;
        }
        match sent {
            Err(error) => jobs.into_iter().for_each(|job| job.finish(Err(error.clone()))),
            Ok(()) => {
                let kept = jobs.into_iter().filter(|job| Self::of(job.work()).name != "dropped");
                futures_util::future::join_all(kept.map(|job| job.run(cloud))).await;
            }
        }
    }

    async fn read_batch(cloud: &Cloud, objects: &[(Self, Reading)]) -> Result<Vec<Option<Self>>> {
        cloud.ask(&format!("list {}", objects[0].0.pool), |world| {
            Ok(objects.iter().map(|(volume, _)| world.volumes.get(&volume.name).cloned()).collect())
        })
    }
}
