//! The user's role, and the rights that it lists. No call is refused for the lack of one.

use serde_json::{Value, json};

use super::{Call, LARGEST_PAGE, Reply};
use crate::vcd::wire::error::{ApiError, Result};
use crate::vcd::wire::urn;

const ADMINISTRATOR_VIEW: &str = "General: Administrator View";

/// Those of an Organization Administrator that bear on what is simulated, by category.
const RIGHTS: &[(&str, &str)] = &[
    ("General", "Administrator Control,Administrator View"),
    ("Catalog", "View Private and Shared Catalogs,View Published Catalogs"),
    ("Organization vDC Compute Policy", "View"),
    ("Organization vDC Gateway", "Configure Firewall,Configure NAT,View,View Firewall,View NAT"),
    ("Organization vDC Named Disk", "Create,Delete,Edit Properties,View Properties"),
    ("Organization vDC Network", "Edit Properties,View Properties"),
    ("vApp Template / Media", "View"),
    ("vApp Template", "Checkout"),
    (
        "vApp",
        "Create / Reconfigure,Delete,Edit Properties,Edit VM Compute Policy,Edit VM CPU,\
         Edit VM Hard Disk,Edit VM Memory,Edit VM Network,Edit VM Properties,\
         Manage VM Password Settings,Power Operations",
    ),
];

impl Call<'_> {
    pub(in crate::vcd::api) fn role_ref(&self) -> Value {
        let id = urn::of("role", urn::uuid(&self.state.access.user_id));
        json!({"name": "Organization Administrator", "id": id})
    }

    pub(super) fn rights(&self, role: &str) -> Result<Reply> {
        let withheld = &self.state.config.withheld_rights;
        if self.role_ref()["id"] != role || withheld.contains(ADMINISTRATOR_VIEW) {
            return Err(ApiError::no_access(role));
        }
        let names = RIGHTS.iter().flat_map(|(category, names)| {
            names.split(',').map(move |name| format!("{category}: {name}"))
        });
        let rights = names.enumerate().filter(|(_, name)| !withheld.contains(name));
        let rights = rights.map(|(number, name)| {
            let id = urn::of("right", &format!("00000000-0000-3000-8000-{number:012}"));
            json!({"name": name, "id": id})
        });
        self.listing(rights, "", LARGEST_PAGE)
    }
}
