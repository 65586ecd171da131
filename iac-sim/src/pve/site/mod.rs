//! What a cluster has beside its guests: firewall, networks, backups and the like.

use super::api::route::Route;

pub(super) const ROUTES: &[&[Route]] = &[];

#[derive(Clone, Debug, Default)]
pub(super) struct Site {}
