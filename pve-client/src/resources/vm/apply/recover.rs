//! Finding out what became of an operation whose end was not recorded.

use iac_core::Result;
use iac_core::backend::{Intent, Recovery, Verb};
use serde::{Deserialize, Serialize};

use super::{addresses, find, seed};
use crate::api::GuestKind;
use crate::resources::file::stored::is_upload_running;
use crate::resources::guest::at_rest;
use crate::{Connection, Vm};

/// Written by an update before it uploads an ISO.
#[derive(Serialize, Deserialize)]
pub(super) struct Uploading {
    pub uploading: bool,
}

pub(crate) async fn recover(vm: &Vm, api: &Connection, intent: &Intent) -> Result<Recovery<Vm>> {
    api.facts.forget_guests();
    let is_creation = intent.verb() == Verb::Create;
    let may_have_uploaded = match intent.verb() {
        Verb::Create => vm.has_custom_data(),
        Verb::Update => intent.checkpoint::<Uploading>()?.is_some(),
        Verb::Delete => false,
    };
    if may_have_uploaded && is_upload_running(api).await? {
        return Ok(Recovery::Running("an upload".to_owned()));
    }
    let existing = if is_creation { None } else { find::refresh(vm, api).await? };
    let existing = existing.map(|(found, _)| found);
    let found = match at_rest(GuestKind::Vm, existing, intent, api).await? {
        Ok(found) => found,
        Err(answer) => return Ok(answer),
    };
    let mut observed = found.observe(vm, found.is_running().await?);
    find::complete(&mut observed, api).await?;
    if may_have_uploaded {
        seed::find_leftovers(&mut observed, api).await?;
        // The data may have been declared otherwise since, and no ISO can be read back.
        observed.cloud_init_outdated |= is_creation;
    }
    if is_creation && vm.clone_of.is_some() {
        observed.forget_password();
    }
    if intent.reading().wants(Vm::IPV4) || intent.reading().wants(Vm::ADDRESSES) {
        // Not being allowed to ask must not keep the VM out of state.
        let _ = addresses::ask_once(&mut observed, &found.handle).await;
    }
    Ok(Recovery::Ours(observed))
}

impl Vm {
    /// A clone's password may still be its source's, which reads the same.
    pub(super) fn forget_password(&mut self) {
        self.cloud_init.iter_mut().for_each(|settings| settings.password = None);
    }
}
