//! Proof of who created an object. vRA has no idempotency keys, so the operation's token rides at
//! the end of the description until the object's id is on record.

use iac_core::Result;
use iac_core::backend::{Intent, Operation, Recovery, Resource, Verb, async_trait};

use crate::{Connection, Vra, api};

const OPENING: &str = "[iac:";
const TOKEN_LENGTH: usize = 36;

pub(super) fn stamped(text: Option<&str>, token: &str) -> String {
    match text.unwrap_or_default() {
        "" => format!("{OPENING}{token}]"),
        text => format!("{text} {OPENING}{token}]"),
    }
}

pub(super) fn bears(text: &str, token: &str) -> bool {
    text.ends_with(&stamped(None, token))
}

/// A description as its author wrote it, or `None` if that is empty.
pub(crate) fn unstamped(text: &str) -> Option<String> {
    let is_token = |token: &str| {
        token.len() == TOKEN_LENGTH && token.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
    };
    let own = match text.strip_suffix(']').and_then(|text| text.rsplit_once(OPENING)) {
        Some((own, token)) if is_token(token) => own.strip_suffix(' ').unwrap_or(own),
        _ => text,
    };
    (!own.is_empty()).then(|| own.to_owned())
}

/// A resource that one call creates, with an id that the server chooses.
#[async_trait]
pub(super) trait Stamped: Resource<Provider = Vra> {
    /// Creates the object with this description, and gives its id.
    async fn post(&self, description: String, api: &Connection) -> api::Result<String>;

    /// The id and the description of each object that could be this one.
    async fn namesakes(&self, api: &Connection) -> api::Result<Vec<(String, String)>>;

    fn with_id(&self, id: String) -> Self;

    /// Creates the object and records its id. The stamp is still on it.
    async fn create_stamped(
        &self,
        description: Option<&str>,
        api: &Connection,
        op: &Operation,
    ) -> Result<Self> {
        let id = match self.post(stamped(description, op.token()), api).await {
            Err(error) if error.is_uncertain() => {
                self.find(op.token(), api).await.ok().flatten().ok_or(error)?
            }
            outcome => outcome?,
        };
        op.checkpoint(&id).await?;
        Ok(self.with_id(id))
    }

    async fn recover_stamped(&self, api: &Connection, intent: &Intent) -> Result<Recovery<Self>> {
        let object = match (intent.verb(), intent.checkpoint()?) {
            (Verb::Create, Some(id)) => self.with_id(id),
            (Verb::Create, None) => match self.find(intent.token(), api).await? {
                Some(id) => self.with_id(id),
                None => return Ok(Recovery::Absent),
            },
            _ => self.clone(),
        };
        Ok(object.read(api, intent.reading()).await?.map_or(Recovery::Absent, Recovery::Ours))
    }

    async fn find(&self, token: &str, api: &Connection) -> api::Result<Option<String>> {
        let mut namesakes = self.namesakes(api).await?.into_iter();
        Ok(namesakes.find(|(_, description)| bears(description, token)).map(|(id, _)| id))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_real_stamp_is_taken_off() {
        let token = "0b9f1c52-6a1e-4c47-9d0e-3f6a8b2c7d11";
        for text in [None, Some("web"), Some("ends in a space "), Some("see [iac:docs]")] {
            assert_eq!(unstamped(&stamped(text, token)).as_deref(), text);
            assert_eq!(unstamped(text.unwrap_or_default()).as_deref(), text);
        }
    }
}
