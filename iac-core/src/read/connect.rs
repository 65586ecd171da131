//! Opens a connection for each provider that is needed.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::future::join_all;
use indexmap::IndexMap;

use crate::backend::erased::{Link, Links};
use crate::plan::Placed;
use crate::stack::{Graph, Node};
use crate::{Diagnostic, Error};

#[derive(Default)]
pub(super) struct Connections {
    pub links: Links,
    refused: HashMap<Arc<str>, Error>,
}

impl Connections {
    pub(super) async fn open(
        &mut self,
        graph: &Graph,
        users: &[&Node],
        placed: &[Placed<'_>],
        if_declared: &[Arc<str>],
        problems: &mut Vec<Diagnostic>,
    ) {
        let mut needed = IndexMap::new();
        for node in users {
            if let Some(provider) = node.provider() {
                needed.entry(provider).or_insert(Some(node));
            }
        }
        for provider in if_declared {
            needed.entry(provider).or_insert(None);
        }
        for placed in placed.iter().filter(|placed| !placed.forgotten) {
            let declared = graph.node_at(&placed.id.address).and_then(|node| node.provider());
            for provider in declared.into_iter().chain([&placed.object.provider]) {
                needed.entry(provider).or_insert(None);
            }
        }

        let untried = needed
            .keys()
            .filter(|name| !self.links.contains_key(**name) && !self.refused.contains_key(**name));
        let attempts = untried.filter_map(|name| {
            let (provider, _) = graph.providers.get(*name)?;
            Some(async move { (Arc::clone(name), Link::open(provider.clone(), name).await) })
        });
        let attempts: Vec<_> = attempts.collect();
        for (name, outcome) in join_all(attempts).await {
            match outcome {
                Ok(link) => drop(self.links.insert(name, link)),
                Err(error) => drop(self.refused.insert(name, error)),
            }
        }

        for (name, first_user) in needed {
            match (graph.providers.get(name), self.refused.get(name), first_user) {
                (Some((_, caller)), Some(error), _) => {
                    let located = |problem: Diagnostic| {
                        problem.with_address(format_args!("provider {name}")).with_location(*caller)
                    };
                    problems.extend(error.clone().map(located).into_diagnostics());
                }
                (None, _, Some(node)) if !graph.withheld.contains(name) => {
                    problems.push(node.locate(undeclared(name)))
                }
                _ => {}
            }
        }
    }
}

pub(crate) fn undeclared(provider: &str) -> Diagnostic {
    Diagnostic::error(format!("the provider {provider} is not declared"))
        .with_detail("Call `provider(..)` on the scope, before any `known`.")
}
