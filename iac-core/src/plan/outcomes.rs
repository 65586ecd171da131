//! What is known about each declaration, while planning or applying.

use std::sync::Arc;

use serde_json::Value as Json;
use sha2::{Digest, Sha256};

use crate::data::{BlockSpec, Data, canonical, to_json};
use crate::schema::evaluate_leaf;
use crate::stack::{Answer, Node, Watched};
use crate::state::Vault;
use crate::value::{Epoch, Handle, Results};
use crate::{Address, Result};

#[derive(Clone, Default)]
struct Outcome {
    data: Option<Arc<Data>>,
    /// `None` while a change is pending.
    revision: Option<String>,
}

pub(crate) struct Outcomes {
    epoch: Epoch,
    nodes: Vec<Outcome>,
}

impl Outcomes {
    pub(crate) fn new(nodes: usize) -> Self {
        Self { epoch: Epoch::next(), nodes: vec![Outcome::default(); nodes] }
    }

    /// The same outcomes, for a new round of evaluation.
    pub(crate) fn renewed(self) -> Self {
        Self { epoch: Epoch::next(), ..self }
    }

    pub(crate) fn set(&mut self, node: usize, data: Option<Arc<Data>>, revision: Option<String>) {
        if let Some(outcome) = self.nodes.get_mut(node) {
            *outcome = Outcome { data, revision };
        }
    }

    pub(crate) fn set_answer(
        &mut self,
        node: usize,
        spec: &BlockSpec,
        answer: Arc<Data>,
        vault: &Vault,
    ) {
        let json = to_json(spec, &answer, &|secret| vault.fingerprint(secret));
        self.set(node, Some(answer), json.ok().map(|json| short_hash(&canonical(&json))));
    }

    pub(crate) fn set_group(&mut self, group: &Node) {
        let revisions: Option<Vec<&str>> =
            group.after.iter().map(|member| self.revision(*member)).collect();
        let revision = revisions.map(|mut revisions| {
            revisions.sort_unstable();
            short_hash(&revisions.concat())
        });
        self.set(group.handle.index(), None, revision);
    }

    pub(crate) fn is_pending(&self, node: usize) -> bool {
        self.revision(node).is_none()
    }

    pub(super) fn by_address<'a>(
        &'a self,
        nodes: &'a [Node],
    ) -> impl Iterator<Item = (Address, Answer)> + 'a {
        nodes.iter().zip(&self.nodes).map(|(node, outcome)| {
            let answer = Answer { data: outcome.data.clone(), wanted: node.handle.wanted() };
            (node.address().clone(), answer)
        })
    }

    /// A fingerprint of each trigger, or `None` for one that is not settled yet.
    pub(crate) fn fingerprints(
        &self,
        triggers: &[Watched],
        vault: &Vault,
    ) -> Result<Vec<Option<String>>> {
        let fingerprint = |watched: &Watched| match watched {
            Watched::Object(handle) => Ok(self.revision(handle.index()).map(str::to_owned)),
            Watched::Value(lazy) => Ok(match evaluate_leaf(lazy, self)? {
                Data::Unknown { .. } => None,
                Data::Secret(secret) => Some(vault.fingerprint(&secret)?),
                plain => Some(short_hash(&canonical(plain.json().unwrap_or(&Json::Null)))),
            }),
        };
        triggers.iter().map(fingerprint).collect()
    }

    pub(super) fn revision(&self, node: usize) -> Option<&str> {
        self.nodes.get(node)?.revision.as_deref()
    }
}

impl Results for Outcomes {
    fn epoch(&self) -> Epoch {
        self.epoch
    }

    fn of(&self, handle: &Handle) -> Option<&Data> {
        self.nodes.get(handle.index())?.data.as_deref()
    }
}

fn short_hash(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..16])
}
