//! `init`.

use std::sync::Arc;

use super::record::{Place, Record};
use super::settings::{self, Settings, TYPE};
use super::{Choice, LOCAL, changed, leaves_state_behind, refuse_terraforms_backend};
use crate::cli::arguments::InitOptions;
use crate::cli::{Session, folder};
use crate::render::Tone;
use crate::store::{LocalStore, Store};
use crate::text::printable;
use crate::{Error, Result};

pub(in crate::cli) async fn init(session: &Session, options: &InitOptions) -> Result<()> {
    let console = session.console;
    if !options.sets_store {
        console.print("Initialized. The store was left alone.\n");
        return Ok(());
    } else if options.reconfigure && options.migrate {
        return Err(
            "-reconfigure leaves the old state behind, and -migrate-state copies it: choose one"
                .into(),
        );
    }
    let before = match Record::load() {
        Err(_) if options.reconfigure => None,
        loaded => loaded?,
    };
    let choice = Choice::new(&session.in_code, given(session, options, before.as_ref())?)?;
    // Both fail for a mistake in the settings, so they come before anything is copied.
    choice.store.read().await?;
    let record = Record::new(&choice)?;

    let mut leftovers = None;
    let old_place = before.as_ref().map_or(Place::of(&LocalStore::default()), |r| r.place.clone());
    if !options.reconfigure && old_place != record.place {
        leftovers = leave(session, options, before.as_ref(), &choice).await?;
    } else if !options.reconfigure && before.is_none() && options.settings.is_empty() {
        refuse_terraforms_backend()?;
    }
    record.save()?;
    if !choice.given.is_empty() || !choice.is_default() {
        // Ansible's `overwrite_init: false` looks for this. To Terraform, it names no backend.
        folder::create(&folder::data_file("terraform.tfstate"), b"{\"version\": 3}\n")?;
    } else if let Some(warning) = settings::unread_block() {
        console.report(&[warning]);
        console.print("\n");
    }

    // As in Terraform, a local state becomes its backup, so that nobody goes on working with it.
    let was_local = before.is_none_or(|record| record.kind.as_deref() == Some(LOCAL));
    if let Some((old, names)) = leftovers.filter(|_| was_local) {
        for name in names {
            session.to_its_end(session.engine_for(&old).workspace(name).clear_state()).await?;
        }
    }
    let done = format!("Initialized. The state is kept in {}.", choice.store);
    console.print(format_args!("{}\n", console.paint(Tone::Added, printable(&done))));
    Ok(())
}

/// The settings that hold from now on. New ones replace all earlier ones but the type.
fn given(session: &Session, options: &InitOptions, before: Option<&Record>) -> Result<Settings> {
    let block = settings::of_block(&session.in_code).unwrap_or_default();
    if options.settings.is_empty() && !options.reconfigure {
        let earlier = before.map(|record| record.given(&session.in_code)).transpose()?;
        let earlier = earlier.filter(|it| block.is_empty() || it.get(TYPE) == block.get(TYPE));
        return Ok(earlier.into_iter().flatten().chain(block).collect());
    }
    let mut given = block;
    given.extend(settings::read(&options.settings, session.console)?);
    if let Some(kind) = before.and_then(|record| record.given_type(&session.in_code)) {
        given.entry(TYPE.to_owned()).or_insert_with(|| kind.into());
    }
    Ok(given)
}

/// Leaves the old store for `choice`. If state was copied, gives that store and the workspaces.
async fn leave(
    session: &Session,
    options: &InitOptions,
    before: Option<&Record>,
    choice: &Choice,
) -> Result<Option<(Arc<dyn Store>, Vec<String>)>> {
    let unreadable = |error: Error| {
        error.with_detail(
            "That is the store which this folder used until now. Give its credentials in the \
             environment, or leave it behind with `init -reconfigure`.",
        )
    };
    let old: Arc<dyn Store> = match before {
        Some(record) => record.open(choice).map_err(unreadable)?,
        None => Arc::new(LocalStore::default()),
    };
    if !leaves_state_behind(session, &old, &choice.store).await.map_err(unreadable)? {
        return Ok(None);
    } else if !options.migrate {
        return Err(changed(&Place::of(&old), choice));
    }
    if !options.force_copy {
        if !session.common.may_ask {
            return Err(Error::new("the copy needs approval, and -input=false forbids asking")
                .with_detail("Add -force-copy."));
        }
        let question = format!("Copy the state of every workspace from {old} to {}?", choice.store);
        if !session.console.confirm(&printable(&question)).await? {
            return Err("Migration cancelled.".into());
        }
    }
    let engine = session.engine_for(&old);
    let used = engine.used_workspaces().await?;
    let names = session.to_its_end(engine.migrate_state(choice.store.clone())).await?;
    names.iter().for_each(|name| session.console.print(format!("Copied the workspace {name}.\n")));
    // An earlier attempt may have copied others. But two local paths can lead to the same file.
    let is_remote = choice.kind.as_deref().is_some_and(|kind| kind != LOCAL);
    Ok(Some((old, if is_remote { used } else { names })))
}
