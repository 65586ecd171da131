//! `workspace`, and which one is selected.

use super::arguments::WorkspaceCommand;
use super::{Session, folder};
use crate::render::Tone;
use crate::state::utf8;
use crate::store::DEFAULT_WORKSPACE;
use crate::text::printable;
use crate::{Context, Error, Result};

const SELECTION: &str = "environment";

pub(super) fn selected() -> Result<String> {
    overridden().map_or_else(remembered, Ok)
}

fn overridden() -> Option<String> {
    let name = std::env::var_os("TF_WORKSPACE").filter(|name| !name.is_empty())?;
    Some(name.to_string_lossy().into_owned())
}

fn remembered() -> Result<String> {
    let path = folder::data_file(SELECTION);
    let bytes = folder::read_if_there(&path)?.unwrap_or_default();
    let name = String::from_utf8_lossy(utf8(&bytes).context(path.display())?);
    Ok(if name.trim().is_empty() { DEFAULT_WORKSPACE } else { name.trim() }.to_owned())
}

fn remember(name: &str) -> Result<()> {
    folder::replace(&folder::data_file(SELECTION), name.as_bytes())
}

fn check_selectable(name: &str) -> Result<()> {
    match overridden() {
        Some(forced) if forced != name => {
            Err(Error::new(format!("TF_WORKSPACE selects the workspace {forced:?}"))
                .with_detail("Unset it to select another."))
        }
        _ => Ok(()),
    }
}

pub(super) async fn run(session: &Session, command: WorkspaceCommand) -> Result<()> {
    let (console, current) = (session.console, selected()?);
    let done = match command {
        WorkspaceCommand::Show => return console.answer(format_args!("{}\n", printable(&current))),
        WorkspaceCommand::List => {
            let mut names = session.state_engine().await?.workspaces().await?;
            // TF_WORKSPACE may name one that the first apply will create. Callers look for the star.
            names.extend((!names.contains(&current)).then(|| current.clone()));
            let line = |name: &String| {
                format!("{} {}\n", if *name == current { '*' } else { ' ' }, printable(name))
            };
            return console.answer(names.iter().map(line).collect::<String>());
        }
        WorkspaceCommand::New(name) => create(session, &name).await?,
        WorkspaceCommand::Select { name, or_create } => {
            check_selectable(&name)?;
            let engine = session.state_engine().await?;
            if or_create && !engine.workspaces().await?.contains(&name) {
                create(session, &name).await?
            } else {
                engine.check_workspace(&name).await?;
                remember(&name)?;
                format!("Switched to workspace {name:?}.")
            }
        }
        WorkspaceCommand::Delete { name, force } => {
            // Ansible deletes a workspace with TF_WORKSPACE still set to it, which is allowed.
            if name == current && name != DEFAULT_WORKSPACE && overridden().is_none() {
                return Err(Error::new(format!("{name:?} is your active workspace"))
                    .with_detail("Select another first."));
            }
            let engine = session.state_engine().await?;
            // `list` shows the one that TF_WORKSPACE names, even before anything is stored in it.
            if overridden().as_ref() != Some(&name) || engine.workspaces().await?.contains(&name) {
                session.to_its_end(engine.delete_workspace(&name, force)).await?;
            }
            if remembered()? == name {
                remember(DEFAULT_WORKSPACE)?;
            }
            format!("Deleted workspace {name:?}!")
        }
    };
    console.answer(format_args!("{}\n", console.paint(Tone::Added, done)))
}

async fn create(session: &Session, name: &str) -> Result<String> {
    check_selectable(name)?;
    session.to_its_end(session.state_engine().await?.create_workspace(name)).await?;
    remember(name)?;
    Ok(format!("Created and switched to workspace {name:?}!"))
}
