//! Security groups. Nothing checks that an attached group exists, or that a deleted one is unused.

use super::{NAME, change_file, digest_of, file_of, summaries, with_digest};
use crate::pve::api::route::{Call, Reply, Route, list, route};
use crate::pve::api::site::editing::{COMMENT, DIGEST, DONE, check_digest, refuse};
use crate::pve::model::State;
use crate::pve::model::site::firewall::{Collection, File};
use crate::pve::wire::error::{ApiError, Result, fail};
use crate::pve::wire::schema::{Field, optional, required};

pub const ID: &[Field] = &[required("group", NAME).longest(18)];
const DETAILS: &[Field] = &[COMMENT, DIGEST, optional("rename", NAME).longest(18)];

pub const ROUTES: &[Route] = &[
    route("GET", "/cluster/firewall/groups", &[], |call, state| {
        list(with_digest(summaries(&file_of(call, state).groups, "group")))
    }),
    route("POST", "/cluster/firewall/groups", &[ID, DETAILS], create).needs("/", &["Sys.Modify"]),
    route("DELETE", "/cluster/firewall/groups/{group}", &[ID], delete).needs("/", &["Sys.Modify"]),
];

pub(super) fn find<'a>(file: &'a mut File, name: &str) -> Result<&'a mut Collection> {
    let group = file.groups.get_mut(name);
    group.ok_or_else(|| ApiError::failed(format!("no such security group '{name}'")))
}

fn create(call: &Call, state: &mut State) -> Result<Reply> {
    let (name, old_name) = (call.params.text("group"), call.params.get("rename"));
    change_file(call, state, |file, _| {
        let mut group = Collection::default();
        if let Some(old_name) = old_name {
            check_digest(&call.params, &digest_of(&summaries(&file.groups, "group")))?;
            let Some(old) = file.groups.remove(old_name) else {
                return refuse("group", format!("Security group '{old_name}' does not exist"));
            };
            group = old;
        }
        if file.groups.contains_key(name) {
            let exists = if old_name.is_some() { "does already exist" } else { "already exists" };
            return refuse("group", format!("Security group '{name}' {exists}"));
        }
        group.comment = call.owned("comment").unwrap_or(group.comment);
        file.groups.insert(name.into(), group);
        Ok(())
    })?;
    let Some(old_name) = old_name.filter(|old_name| *old_name != name) else { return DONE };
    let firewall = &mut state.site.firewall;
    for (owner, mut file) in firewall.files.clone() {
        let attachments = file.rules.iter_mut().filter(|rule| rule.text("type") == "group");
        for rule in attachments.filter(|rule| rule.text("action") == old_name) {
            rule.set("action", name);
        }
        firewall.save(owner, file);
    }
    DONE
}

fn delete(call: &Call, state: &mut State) -> Result<Reply> {
    let name = call.params.text("group");
    change_file(call, state, |file, _| {
        if !find(file, name)?.entries.is_empty() {
            fail!("Security group '{name}' is not empty");
        }
        file.groups.remove(name);
        Ok(())
    })
}
