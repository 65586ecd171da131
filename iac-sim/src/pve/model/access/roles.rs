//! Every privilege, and the built-in roles.

use std::collections::{BTreeMap, BTreeSet};

use crate::pve::model::record::is_among;

pub const PRIVILEGES: &str = "Datastore.Allocate Datastore.AllocateSpace Datastore.AllocateTemplate \
    Datastore.Audit Group.Allocate Mapping.Audit Mapping.Modify Mapping.Use Permissions.Modify \
    Pool.Allocate Pool.Audit Realm.Allocate Realm.AllocateUser SDN.Allocate SDN.Audit SDN.Use \
    Sys.AccessNetwork Sys.Audit Sys.Console Sys.Incoming Sys.Modify Sys.PowerMgmt Sys.Syslog \
    User.Modify VM.Allocate VM.Audit VM.Backup VM.Clone VM.Config.CDROM VM.Config.CPU \
    VM.Config.Cloudinit VM.Config.Disk VM.Config.HWType VM.Config.Memory VM.Config.Network \
    VM.Config.Options VM.Console VM.GuestAgent.Audit VM.GuestAgent.FileRead \
    VM.GuestAgent.FileSystemMgmt VM.GuestAgent.FileWrite VM.GuestAgent.Unrestricted VM.Migrate \
    VM.PowerMgmt VM.Replicate VM.Snapshot VM.Snapshot.Rollback";

/// In no built-in role but `Administrator`.
const RESERVED: &str =
    "Permissions.Modify Realm.Allocate Sys.AccessNetwork Sys.Incoming Sys.Modify Sys.PowerMgmt";

/// What the `PVE…User` roles have beside the privileges to audit.
const OF_USERS: &str = "Datastore.AllocateSpace Mapping.Use SDN.Use VM.Backup VM.Config.CDROM \
    VM.Config.Cloudinit VM.Console VM.GuestAgent.FileRead VM.GuestAgent.FileSystemMgmt \
    VM.GuestAgent.FileWrite VM.PowerMgmt";

pub fn built_in() -> BTreeMap<String, BTreeSet<String>> {
    let mut roles = BTreeMap::from([("NoAccess".to_owned(), BTreeSet::new())]);
    for privilege in PRIVILEGES.split(' ') {
        let area = match privilege.split('.').next().unwrap_or_default() {
            "Group" | "Realm" => "User",
            area => area,
        };
        let (audits, open) = (privilege.ends_with(".Audit"), !is_among(RESERVED, privilege));
        let holders = [
            ("Administrator".into(), true),
            ("PVEAdmin".into(), open && privilege != "Mapping.Modify"),
            ("PVEAuditor".into(), audits),
            ("PVETemplateUser".into(), is_among("VM.Audit VM.Clone", privilege)),
            (format!("PVE{area}Admin"), open),
            (format!("PVE{area}User"), area != "Sys" && (audits || is_among(OF_USERS, privilege))),
        ];
        for (role, _) in holders.into_iter().filter(|(_, holds)| *holds) {
            roles.entry(role).or_default().insert(privilege.to_owned());
        }
    }
    roles
}
