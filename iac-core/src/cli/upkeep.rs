//! `force-unlock`, and the `state` commands that write.

use super::Session;
use super::arguments::Upkeep;
use crate::{Encryption, Error, Result};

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
        Upkeep::Remove(addresses) => {
            let addresses: Vec<&str> = addresses.iter().map(String::as_str).collect();
            let engine = session.state_engine().await?;
            let removed = session.to_its_end(engine.remove_from_state(&addresses)).await?;
            removed.iter().map(|address| format!("Removed {address}\n")).collect()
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
            if !force && !session.console.confirm(question).await? {
                return Err("force-unlock cancelled.".into());
            }
            engine.force_unlock(&id).await?;
            "The state has been unlocked.\n".to_owned()
        }
    };
    session.console.answer(text)
}
