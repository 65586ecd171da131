//! Users, their tokens, groups, roles and the access control list.

pub mod acl;
pub mod groups;
pub mod roles;
mod token_view;
pub mod tokens;
pub mod users;

use super::editing::edit;
use crate::pve::model::State;
use crate::pve::model::access::directory::Directory;
use crate::pve::wire::error::{ApiError, Result};
use crate::pve::wire::schema::{Kind, is_match, pattern};

const USER_ID: Kind = Kind::Format(
    |text| text.len() <= 64 && is_match!(r"[^\s:/]+@[A-Za-z][\w.-]+", text),
    "value '{}' does not look like a valid user name",
);
const GROUP_ID: Kind = pattern!(r"[\w.-]+", "group name '{}' contains invalid characters");
const ROLE_ID: Kind = pattern!(r"[\w.-]+", "role name '{}' contains invalid characters");

fn forbidden() -> ApiError {
    ApiError::new(403, "Permission check failed")
}

fn change_directory<T>(
    state: &mut State,
    failure: &str,
    change: impl FnOnce(&mut Directory) -> Result<T>,
) -> Result<T> {
    let result = edit(&mut state.access.directory, failure, change)?;
    state.access.directory.drop_dangling();
    Ok(result)
}
