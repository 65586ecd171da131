//! A server, with a field of every kind, and a look-up of servers.

use iac_core::backend::*;
use iac_core::{Context, Effect, Error, Result, Secret, text};

use super::world::World;
use super::{Cloud, NetworkId};

const IMAGES: [&str; 3] = ["debian", "rocky", "ubuntu"];

#[derive(Clone, Debug, Schema)]
pub struct Server {
    /// Unique, and renamed in place.
    #[iac(identity)]
    pub name: String,
    #[iac(replace, default = "debian".to_owned())]
    pub image: String,
    #[iac(default = 1)]
    pub cores: u32,
    #[iac(restart, unit = "MiB")]
    pub memory: Option<u32>,
    #[iac(sensitive)]
    pub description: Option<String>,
    /// The cloud sorts them.
    #[iac(unordered)]
    pub tags: Option<Vec<String>>,
    #[iac(computed)]
    pub zone: Option<String>,
    #[iac(create_only)]
    pub first_boot: Option<String>,
    #[iac(write_only)]
    pub password: Option<Secret>,
    pub network: Option<NetworkId>,
    pub ip: Option<String>,
    #[iac(block)]
    pub boot: Option<Boot>,
    #[iac(each = "disk")]
    pub disks: Vec<Disk>,
    #[iac(output)]
    pub id: String,
    #[iac(output)]
    pub console_key: Option<Secret>,
    /// Costly to find out, so it is read only if the stack wants it.
    #[iac(output, nullable)]
    pub load: Option<u32>,
}

#[derive(Clone, Debug, Schema)]
pub struct Boot {
    pub device: String,
    pub delay: Option<u32>,
}

#[derive(Clone, Debug, Schema)]
pub struct Disk {
    #[iac(key)]
    pub slot: String,
    #[iac(unit = "GiB")]
    pub size: u32,
}

#[derive(serde::Serialize, serde::Deserialize)]
struct Made {
    id: String,
}

impl Server {
    /// Puts the server in the cloud, unless the cloud refuses it.
    fn store(mut self, world: &mut World) -> Result<Self> {
        if world.server(&self.name).is_some_and(|other| other.id != self.id) {
            return Err(format!("the name {} is taken", self.name).into());
        }
        if self.network.as_ref().is_some_and(|id| world.networks.values().all(|n| n.id != *id)) {
            return Err("no such network".into());
        }
        if let Some(text) = self.description.as_ref().filter(|text| text.contains("forbidden")) {
            return Err(format!("bad description: {text}").into());
        }
        self.tags.iter_mut().for_each(|tags| tags.sort());
        self.zone.get_or_insert_with(|| "north".to_owned());
        world.servers.insert(self.id.clone(), self.clone());
        Ok(self.reported())
    }

    fn reported(&self) -> Self {
        Self { password: None, first_boot: None, ..self.clone() }
    }
}

#[async_trait]
impl Resource for Server {
    const TYPE_NAME: &'static str = "cloud_server";
    const IMPORT_FORMS: &'static [&'static str] = &["srv-NUMBER"];
    const TERRAFORM_ALIASES: &'static [&'static str] = &["cloud_instance"];
    type Provider = Cloud;

    fn review(planned: &ServerPlan, review: &mut Review<'_, Self>) {
        if planned.cores.known() == Some(&0) {
            review.error(Self::CORES, "0 is too few");
        }
        if let Some(zone) = planned.zone.known() {
            review.set(Self::ZONE, zone.to_lowercase());
            if zone == "island" {
                review.effect(Self::ZONE, Effect::Replace);
            }
        }
        if let Some(ip) = planned.ip.known() {
            review.claim(Self::IP, format!("the address {ip}"));
        }
        if let Some(text) = planned.description.known().filter(|text| text.contains("odd")) {
            review.warn(Self::DESCRIPTION, format!("{text:?} is odd"));
            review.note(Self::DESCRIPTION, format!("{text} is odd"));
        }
        for change in review.changes() {
            if change.path().is(Self::DISKS) && change.is_removal() {
                review.effect(change.path(), Effect::Destructive);
                review.note(change.path(), "there is no backup");
            }
        }
    }

    async fn check(
        planned: &ServerPlan,
        review: &mut Review<'_, Self>,
        cloud: &Cloud,
    ) -> Result<()> {
        if let Some(image) = planned.image.known().filter(|image| !IMAGES.contains(&image.as_str()))
        {
            let error = Error::new(format!("there is no image {image:?}"));
            review.error(Self::IMAGE, error.with_detail(text::choices(image, IMAGES)));
        }
        if let Some(name) = planned.name.known()
            && review.prior().is_none_or(|prior| prior.name != *name)
            && cloud.world().server(name).is_some()
        {
            review.occupied(Self::NAME, format!("a server named {name} exists already"));
        }
        Ok(())
    }

    fn hosts(&self) -> Vec<Host> {
        let host = Host::new(&self.name).address(self.ip.as_ref());
        let host = host.tags(self.tags.iter().flatten());
        vec![self.description.iter().fold(host, |host, text| host.variable("note", text.as_str()))]
    }

    async fn check_delete(&self, _: &Cloud) -> Result<Vec<String>> {
        match self.zone.as_deref() {
            Some("vault") => Err("servers in the vault cannot be deleted".into()),
            Some("shared") => Ok(vec!["others use this server".to_owned()]),
            _ => Ok(Vec::new()),
        }
    }

    async fn create(&self, cloud: &Cloud, op: &Operation) -> Result<Self> {
        op.progress(format!("booting {}", self.description.as_deref().unwrap_or("quietly")));
        let made = cloud.change(format!("create {}", self.name), |world| {
            let id = world.new_id("srv", op.token());
            let console_key = Some(format!("console-key-of-{id}").into());
            Self { id, console_key, ..self.clone() }.store(world)
        });
        let made = made.await?;
        if self.first_boot.is_some() {
            op.checkpoint(&Made { id: made.id.clone() }).await?;
            // From here on, only the checkpoint leads to the server.
            cloud.world().stamps.remove(op.token());
            cloud.change(format!("boot {}", self.name), |_| Ok(())).await?;
        }
        Ok(made)
    }

    async fn read(&self, cloud: &Cloud, reading: &Reading) -> Result<Option<Self>> {
        let (request, load) =
            (format!("read {}", self.name), reading.wants(Self::LOAD).then_some(7));
        cloud.ask(&request, |world| {
            Ok(world.servers.get(&self.id).map(|s| Self { load, ..s.reported() }))
        })
    }

    async fn update(&self, prior: &Self, cloud: &Cloud, op: &Operation) -> Result<Self> {
        let verb = if op.resumes() { "resume" } else { "update" };
        cloud
            .change(format!("{verb} {}", prior.name), |world| {
                let old = world.servers.get(&self.id).context("no such server")?;
                let is_new = op.changes().iter().any(|change| change.path().is(Self::PASSWORD));
                let password = if is_new { &self.password } else { &old.password }.clone();
                Self { password, ..self.clone() }.store(world)
            })
            .await
    }

    async fn delete(&self, cloud: &Cloud, _: &Operation) -> Result<()> {
        cloud
            .change(format!("delete {}", self.name), |world| {
                if world.volumes.values().any(|volume| volume.server.as_ref() == Some(&self.name)) {
                    return Err(format!("{} still holds a volume", self.name).into());
                }
                world.servers.remove(&self.id).map(drop).context("no such server")
            })
            .await
    }

    async fn recover(&self, cloud: &Cloud, intent: &Intent) -> Result<Recovery<Self>> {
        let made = intent.checkpoint::<Made>()?.map(|made| made.id);
        cloud.ask(&format!("recover {}", self.name), |world| {
            if world.busy_answers > 0 {
                world.busy_answers -= 1;
                return Ok(Recovery::Running("task 7".to_owned()));
            }
            let id = match intent.verb() {
                Verb::Create => made.as_ref().or(world.stamps.get(intent.token())),
                _ => Some(&self.id),
            };
            let found = id.and_then(|id| world.servers.get(id));
            Ok(match found.map(Self::reported) {
                Some(server) if server.zone.as_deref() == Some("ruins") => Recovery::Broken(server),
                found => found.map_or(Recovery::Absent, Recovery::Ours),
            })
        })
    }

    async fn import(id: &str, cloud: &Cloud, _: &Reading) -> Result<Option<Self>> {
        cloud.ask(&format!("import {id}"), |world| Ok(world.servers.get(id).map(Self::reported)))
    }

    async fn adopt(
        entry: TerraformEntry<'_>,
        cloud: &Cloud,
        reading: &Reading,
    ) -> Result<Option<Self>> {
        let password = entry.optional("password").map(Secret::from);
        let found = Self::import(&entry.text("id")?, cloud, reading).await?;
        Ok(found.map(|server| Self { password, ..server }))
    }

    async fn import_id(&self, _: &Cloud) -> Result<Option<String>> {
        Ok(Some(self.id.clone()))
    }

    fn limits(&self, _: Verb) -> Vec<Limit> {
        let racks = self.tags.iter().flatten().filter(|tag| tag.starts_with("rack"));
        racks.map(|rack| Limit::new(rack, 2)).collect()
    }
}

/// The servers whose names start with a prefix.
#[derive(Clone, Debug, Schema)]
pub struct Lookup {
    pub prefix: String,
    #[iac(output)]
    pub names: Vec<String>,
}

#[async_trait]
impl DataSource for Lookup {
    const TYPE_NAME: &'static str = "cloud_servers";
    type Provider = Cloud;

    async fn read(&self, cloud: &Cloud) -> Result<Self> {
        cloud.ask(&format!("look up {}", self.prefix), |_| Ok(()))?;
        let mut names = cloud.server_names();
        names.retain(|name| name.starts_with(&self.prefix));
        Ok(Self { names, ..self.clone() })
    }
}
