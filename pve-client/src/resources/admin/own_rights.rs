//! Changes that take away what the run itself is allowed to do.

use iac_core::backend::Review;
use iac_core::{Field, Planned};

use super::principal::split_id;
use crate::Expiry;
use crate::api::Client;
use crate::api::admin::AclEntry;

/// A warning if the caller has a role through an entry that `is_affected`. Other entries may make
/// up for it, so this is no refusal.
pub(super) async fn warning(
    client: &Client,
    is_affected: impl Fn(&AclEntry) -> bool,
) -> Option<String> {
    let caller = client.user().filter(|_| !client.is_root())?;
    let user = split_id(caller).map_or(caller, |(user, _)| user);
    let mut entries = client.acl().await.ok()?;
    entries.retain(|entry| is_affected(entry) && entry.role != "NoAccess");
    let mut own = vec![caller.to_owned(), user.to_owned()];
    if entries.iter().any(|entry| !entry.principal.contains('@')) {
        own.extend(
            client.users().get(user).await.ok().flatten().into_iter().flat_map(|it| it.groups),
        );
    }
    let AclEntry { role, path, .. } =
        entries.iter().find(|entry| own.contains(&entry.principal))?;
    Some(format!(
        "this run acts as {caller}, which has {role} on {path} through this, and may lock itself out"
    ))
}

/// For the caller's own user or token.
pub(super) fn refuse_expiry<R>(
    review: &mut Review<'_, R>,
    field: Field<R, Expiry>,
    planned: Planned<Expiry>,
) {
    if let Some(expiry) =
        planned.known().filter(|it| it.has_passed() && !review.ignores(field.clone()))
    {
        review.error(field, format!("{expiry} has passed, so this run would lock itself out"));
    }
}
