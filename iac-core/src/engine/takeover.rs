//! Importing one object, keeping Terraform's state, and the way back to it.

use std::io::Write;
use std::sync::Arc;

use futures_util::{FutureExt, StreamExt, stream};
use sha2::{Digest, Sha256};

use super::{Engine, Locked};
use crate::backend::Reading;
use crate::data::flags;
use crate::plan::{Action, Change};
use crate::private_file::private;
use crate::render::import_blocks::{self, WayBack};
use crate::stack::Node;
use crate::state::ObjectId;
use crate::{Address, Applied, Context, Diagnostic, Error, Event, Plan, PlanOptions, Result, text};

impl Engine {
    /// Records the object with this `id` at `address`, which the stack has to declare. Nothing
    /// changes on the platform: the next plan shows where the object differs from its declaration.
    ///
    /// # Errors
    ///
    /// As for [`Scope::import`](crate::Scope::import), and if state has an object at `address`.
    pub async fn import(&self, address: &str, id: &str) -> Result<Applied> {
        let address: Address = address.trim().parse()?;
        if id.trim().is_empty() {
            return Err("the id to import is empty".into());
        }
        let locked = self.lock("import").await?;
        match locked.plan_import(address, id).await {
            Ok(plan) => locked.apply(plan).await,
            Err(error) => locked.release_after(Err(error)).await,
        }
    }

    /// Terraform `import` blocks for every object that this stack manages, with a comment for each
    /// that Terraform cannot import. It reads the platforms, and changes nothing.
    pub async fn import_blocks(&self) -> Result<String> {
        let plan = self.plan_without_lock(&PlanOptions::for_reading().refresh_only(true)).await?;
        let ways: Vec<_> = plan.resources.iter().map(way_back).collect();
        let ways: Vec<_> = stream::iter(ways).buffered(self.parallelism).collect().boxed().await;
        let blocks = plan.resources.iter().zip(ways).map(|(change, way)| {
            let locate = |problem| plan.graph.locate(&change.id, problem);
            Ok(import_blocks::block(&change.id, &way.map_err(|error| error.map(locate))?))
        });
        Ok(blocks.collect::<Result<Vec<_>>>()?.join("\n"))
    }
}

async fn way_back(change: &Change) -> Result<WayBack> {
    let existing = change.existing.as_ref();
    let found = existing.and_then(|it| Some((it, it.link.as_ref()?, it.now.as_ref()?)));
    let Some((existing, link, object)) = found else { return Ok(WayBack::Gone) };
    let (kind, info) = (existing.kind, existing.kind.info());
    if change.id.deposed.is_some() {
        return Ok(WayBack::Deposed);
    }
    let id = kind.import_id(link, object).await?;
    let Some(id) = id.clone().filter(|_| info.terraform_imports && info.terraform_source.is_some())
    else {
        return Ok(WayBack::NoImport { id });
    };
    // With no platform to ask, an import knows only what its id spells out.
    let mut lost = Vec::new();
    let reading = Reading { address: change.address().clone(), wanted: Vec::new() };
    if info.state_only
        && let Some(imported) = kind.import(link, &id, &reading).await?
    {
        let fields = info.spec.fields.iter().enumerate().filter(|(index, field)| {
            field.has(flags::REPLACE) && !object.field(*index).same(imported.field(*index), field)
        });
        lost.extend(fields.map(|(_, field)| field.name));
    }
    Ok(WayBack::Import {
        id,
        lost,
        doubtful: info.terraform_ignores,
        tainted: existing.notes.tainted,
    })
}

impl Locked<'_> {
    /// A plan that records the import and does nothing else.
    async fn plan_import(&self, address: Address, id: &str) -> Result<Plan> {
        let import = Some((address.clone(), id.to_owned()));
        let options = PlanOptions { import, ..PlanOptions::new().target(address.as_str()) };
        let mut plan = self.plan_with(&options).await?;
        let own = ObjectId::current(address.clone());
        let found = plan
            .resources
            .iter()
            .find(|it| it.id == own && it.desired.is_some() && !address.is_data());
        let Some(mut change) = found.cloned() else {
            let declared = plan.graph.nodes.iter().filter(|node| node.declared().is_some());
            return Err(Error::new(format!("the stack declares no resource {address}"))
                .with_detail(text::choices(
                    address.as_str(),
                    declared.map(Node::address).map(Address::as_str),
                ))
                .with_detail("Declare it first, or the next plan would destroy the object."));
        };
        if change.import_id().is_none() {
            return Err(Error::new(format!("state already has an object at {address}"))
                .with_detail("To import another in its place, drop it with `state rm` first."));
        }
        if let Some((existing, desired)) = change.existing.as_mut().zip(change.desired.take())
            && !desired.config.has_unknowns()
        {
            Arc::make_mut(existing).notes.managed = desired.managed;
        }
        plan.resources = vec![Change { action: Action::Keep, fields: Vec::new(), ..change }];
        let outputs = plan.state.outputs.keys().chain(plan.graph.outputs.keys());
        plan.untouched_outputs = outputs.cloned().collect();
        Ok(plan)
    }

    /// Copies the stored state to a place that no later run writes to, and names that place.
    pub(super) async fn back_up(&mut self) -> Result<String> {
        let stored = self.lease.read().await?;
        let (snapshot, state) = (stored.snapshot(), &self.basis.state);
        // Only the same bytes can get the same name.
        let checksum = hex::encode(&Sha256::digest(snapshot)[..4]);
        let label = format!("before-adoption-{}-{checksum}", state.serial);
        let place = match self.lease.keep_copy(&label, snapshot.to_vec()).await {
            Ok(Some(place)) => Ok(place),
            Ok(None) => self.keep_local_copy(&label, snapshot),
            Err(error) => Err(error),
        };
        let place =
            place.context("nothing was adopted, because Terraform's state cannot be backed up")?;
        let mut notice = Diagnostic::warning(format!("Terraform's state is backed up in {place}"));
        if !self.basis.state.is_encrypted() {
            notice =
                notice.with_detail("That copy holds secrets in clear, as Terraform stored them.");
        }
        self.engine.listeners.tell(&Event::Warning(notice));
        Ok(place)
    }

    fn keep_local_copy(&self, label: &str, snapshot: &[u8]) -> Result<String> {
        let path = self.engine.recovery_file.with_file_name(format!("terraform.tfstate.{label}"));
        let file = private().write(true).create(true).truncate(true).open(&path);
        let written =
            file.and_then(|mut file| file.write_all(snapshot).and_then(|()| file.sync_all()));
        written.context(format_args!("cannot write {}", path.display()))?;
        Ok(path.display().to_string())
    }
}
