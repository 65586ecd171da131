//! `taint`, `untaint`, `force-unlock`, and the `state` commands that write.

use std::io::Read;
use std::path::Path;

use super::Session;
use super::arguments::Upkeep;
use crate::address::quoted;
use crate::text::printable;
use crate::{Context, Diagnostic, Encryption, Error, Result};

const OLD_COPIES: &str = "Earlier copies stay as they were: saved plans, errored.tfstate, a store \
                          that was migrated from, and the versions that a server keeps.";

pub(super) async fn run(session: &Session, what: Upkeep) -> Result<()> {
    let key = || {
        session.encryption.as_ref().ok_or_else(|| {
            Error::new("there is no passphrase or key")
                .with_detail("Set IAC_PASSPHRASE or IAC_ENCRYPTION_KEY.")
        })
    };
    let text = match what {
        Upkeep::Move { from, to, dry_run } => relocate(session, &from, &to, dry_run).await?,
        Upkeep::Remove { addresses, dry_run } => remove(session, &addresses, dry_run).await?,
        Upkeep::Push { file, force } => {
            let (file, engine) = (read(&file)?, session.state_engine().await?);
            return session.to_its_end(engine.push_state(&file, force)).await;
        }
        Upkeep::Taint { address, tainted, allow_missing } => {
            mark(session, &address, tainted, allow_missing).await?
        }
        Upkeep::Encrypt => {
            key()?;
            let old = Encryption::from_variables("IAC_OLD_PASSPHRASE", "IAC_OLD_ENCRYPTION_KEY")?;
            let engine = session.state_engine().await?;
            session.to_its_end(engine.rekey(old.as_ref())).await.map_err(|error| {
                match old.is_some() || error.lock_holder().is_some() {
                    true => error,
                    false => error.with_detail(
                        "To change a passphrase or key, give the present one as IAC_OLD_PASSPHRASE \
                     or IAC_OLD_ENCRYPTION_KEY.",
                    ),
                }
            })?;
            format!("The state is encrypted.\n{OLD_COPIES}\n")
        }
        Upkeep::Decrypt => {
            let clear = Session { encryption: None, ..session.clone() };
            session.to_its_end(clear.state_engine().await?.rekey(Some(key()?))).await?;
            "The state is in clear, without its sensitive outputs. Unset the passphrase or key.\n"
                .to_owned()
        }
        Upkeep::ForceUnlock { id, force } => {
            let engine = session.state_engine().await?;
            let question = "Do you really want to free the lock? Make sure that its run has ended.";
            if !force && !session.common.may_ask {
                return Err(Error::new("this needs approval, and -input=false forbids asking")
                    .with_detail("Add -force."));
            } else if !force && !session.console.confirm(question).await? {
                return Err("force-unlock cancelled.".into());
            }
            engine.force_unlock(&id).await?;
            "The state has been unlocked.\n".to_owned()
        }
    };
    session.console.answer(text)
}

async fn relocate(session: &Session, from: &str, to: &str, dry_run: bool) -> Result<String> {
    let engine = session.state_engine().await?;
    let (verb, moves) = match dry_run {
        true => ("Would move", engine.state().await?.relocate(from, to)?),
        false => ("Move", session.to_its_end(engine.move_in_state(from, to)).await?),
    };
    let lines = moves
        .iter()
        .map(|(old, new)| format!("{verb} {} to {}\n", quoted(old.as_str()), quoted(new.as_str())));
    let end = (!dry_run).then(|| format!("Successfully moved {} object(s).\n", moves.len()));
    Ok(lines.chain(end).collect())
}

async fn remove(session: &Session, addresses: &[String], dry_run: bool) -> Result<String> {
    let addresses: Vec<&str> = addresses.iter().map(String::as_str).collect();
    let engine = session.state_engine().await?;
    let (verb, removed) = match dry_run {
        true => ("Would remove", engine.state().await?.remove(&addresses)?),
        false => ("Removed", session.to_its_end(engine.remove_from_state(&addresses)).await?),
    };
    let lines = removed.iter().map(|address| format!("{verb} {}\n", printable(address.as_str())));
    let end = format!("Successfully removed {} resource instance(s).\n", removed.len());
    Ok(lines.chain((!dry_run).then_some(end)).collect())
}

async fn mark(session: &Session, text: &str, tainted: bool, allow_missing: bool) -> Result<String> {
    let (address, engine) = (text.parse()?, session.state_engine().await?);
    if allow_missing && !engine.state().await?.addresses().contains(&&address) {
        let warning = Diagnostic::warning(format!("state has no instance {address}"));
        return Ok(session.console.warning(&warning));
    }
    let fate = if tainted {
        session.to_its_end(engine.taint(text)).await?;
        "marked as tainted"
    } else {
        session.to_its_end(engine.untaint(text)).await?;
        "successfully untainted"
    };
    Ok(format!("Resource instance {address} has been {fate}.\n"))
}

fn read(path: &Path) -> Result<Vec<u8>> {
    if path != Path::new("-") {
        return std::fs::read(path).context(format_args!("cannot read {}", path.display()));
    }
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes).context("cannot read standard input")?;
    Ok(bytes)
}
