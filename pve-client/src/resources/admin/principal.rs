//! The ids of users and of their tokens.

use super::rules::is_lettered_name;

pub(super) const USER_ID: (&str, &str) =
    ("a user", "Write NAME@REALM, such as \"ana@pve\", in at most 64 characters.");

pub(super) fn is_user_id(id: &str) -> bool {
    let is_allowed = |c: char| !c.is_whitespace() && !c.is_control() && !":/,;".contains(c);
    id.chars().count() <= 64
        && id.rsplit_once('@').is_some_and(|(name, realm)| {
            !name.is_empty() && name.chars().all(is_allowed) && is_lettered_name(realm)
        })
}

pub(super) fn split_id(id: &str) -> Option<(&str, &str)> {
    id.rsplit_once('!').filter(|(user, name)| is_user_id(user) && is_lettered_name(name))
}
