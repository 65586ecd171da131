//! What a plan says about custom cloud-init data, and about the ISO that carries it.

use iac_core::Planned::{Known, Unset};
use iac_core::{Effect, Error, Field, Result};

use super::VmReview;
use crate::api::Storage;
use crate::resources::site::{
    MAY_MANAGE, MAY_UPLOAD, report, require_datastore, require_file, require_privilege,
};
use crate::{CloudInit, CloudInitPlan, Connection, Nic, Vm, VmPlan, VolumeId};

/// What Proxmox allows on its own drive.
const MOST_BYTES: usize = 3 << 20;

/// cloud-init ignores user data that starts with none of these, and says so only in the guest.
const HEADERS: [&str; 8] = [
    "#cloud-config",
    "#!",
    "#include",
    "#cloud-boothook",
    "#part-handler",
    "## template: jinja",
    "content-type:",
    "mime-version:",
];

pub(super) fn is_declared(planned: &VmPlan) -> bool {
    planned.cloud_init.as_ref().is_some_and(|it| {
        [&it.user_data, &it.network_data, &it.vendor_data].iter().any(|data| !data.is_unset())
    })
}

type Snippet<'a> = (Field<Vm, VolumeId>, &'a iac_core::Planned<VolumeId>);

pub(super) fn snippets(settings: &CloudInitPlan) -> [Snippet<'_>; 4] {
    [
        (CloudInit::USER_SNIPPET, &settings.user_snippet),
        (CloudInit::NETWORK_SNIPPET, &settings.network_snippet),
        (CloudInit::VENDOR_SNIPPET, &settings.vendor_snippet),
        (CloudInit::META_SNIPPET, &settings.meta_snippet),
    ]
    .map(|(field, snippet)| (Vm::CLOUD_INIT.field(field), snippet))
}

pub(super) fn validate(planned: &VmPlan, review: &mut VmReview<'_>) {
    let Some(settings) = &planned.cloud_init else { return };
    let has_login =
        !settings.user.is_unset() || !settings.password.is_unset() || !settings.ssh_keys.is_unset();
    for (field, snippet) in snippets(settings).into_iter().filter(|(_, it)| !it.is_unset()) {
        if is_declared(planned) {
            review.error(
                field,
                "snippets go on Proxmox's drive, which custom data replaces: use one or the other",
            );
        } else if let Some(file) = snippet.known().filter(|it| it.folder() != Some("snippets")) {
            review
                .error(field, format!("{file} is no snippet, such as \"local:snippets/web.yaml\""));
        }
    }
    if has_login && !settings.user_snippet.is_unset() {
        let field = Vm::CLOUD_INIT.field(CloudInit::USER_SNIPPET);
        review.warn(field, "with this snippet, Proxmox ignores `user`, `password` and `ssh_keys`");
    }
    if !is_declared(planned) {
        if !settings.iso_datastore.is_unset() {
            let field = Vm::CLOUD_INIT.field(CloudInit::ISO_DATASTORE);
            review.error(field, "without custom data there is no ISO: set `cloud_init_datastore`");
        }
        return;
    }
    if !planned.cloud_init_datastore.is_unset() {
        let problem = "custom data goes on an ISO, not on Proxmox's drive: set `iso_datastore`";
        review.error(Vm::CLOUD_INIT_DATASTORE, problem);
    }
    let has_settings = has_login || settings.upgrade == Known(true);
    if has_settings && !settings.user_data.is_unset() && !settings.vendor_data.is_unset() {
        let error = Error::new("beside both user and vendor data, the login settings have no file")
            .with_detail("Move `user`, `password`, `ssh_keys` and `upgrade` into one of the two.");
        review.error(Vm::CLOUD_INIT, error);
    }
    let has_dns = !settings.dns_servers.is_unset() || !settings.network_data.is_unset();
    let has_dhcp = planned.nics.iter().any(|nic| nic.ipv4 == Known(crate::Ipv4Config::Dhcp));
    if !has_dns && !has_dhcp && planned.nics.iter().any(|nic| !nic.ipv4.is_unset()) {
        let field = Vm::CLOUD_INIT.field(CloudInit::DNS_SERVERS);
        review.warn(field, "with custom data the guest does not get the node's name servers");
    }
    documents(settings, review);
}

/// The texts may be secret, so no message quotes them.
fn documents(settings: &CloudInitPlan, review: &mut VmReview<'_>) {
    let documents = [
        (CloudInit::USER_DATA, &settings.user_data, true),
        (CloudInit::VENDOR_DATA, &settings.vendor_data, true),
        (CloudInit::NETWORK_DATA, &settings.network_data, false),
    ];
    for (field, text, needs_header) in documents {
        let (field, Known(given)) = (Vm::CLOUD_INIT.field(field), text) else { continue };
        if given.len() > MOST_BYTES {
            review.error(field, "it is larger than 3 MiB: have the guest download the bulk");
            continue;
        }
        // A byte order mark hides the header, and a carriage return breaks a script.
        let text = given.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let text = text.trim_start_matches('\n');
        let starts =
            |it: &&str| text.get(..it.len()).is_some_and(|head| head.eq_ignore_ascii_case(it));
        if text.trim().is_empty() {
            review.error(field, "it is empty: leave it out");
        } else if needs_header && !HEADERS.iter().any(starts) {
            let error = Error::new("cloud-init would ignore this, since it has no header")
                .with_detail("Start with the line `#cloud-config`, or `#!/bin/sh` for a script.");
            review.error(field, error);
        } else if text != given {
            review.set(field, text.to_owned());
        }
    }
}

/// An ISO that came with an import, and that no declared data has stood for, is left.
pub(super) fn keeps_foreign_iso(prior: &Vm, review: &VmReview<'_>) -> bool {
    let is_edited = || review.changes().iter().any(|it| it.path().is_within(Vm::CLOUD_INIT));
    prior.cloud_init_iso.is_some()
        && !prior.has_custom_data()
        && !prior.cloud_init_outdated
        && !is_edited()
}

/// Plans a new ISO wherever the one that is attached will no longer do.
pub(super) fn foresee(planned: &VmPlan, review: &mut VmReview<'_>) {
    let is_wanted = is_declared(planned);
    let Some(prior) = review.prior() else {
        review.set(Vm::CLOUD_INIT_OUTDATED, false);
        return review.set(Vm::CLOUD_INIT_LEFTOVERS, Vec::new());
    };
    if !prior.cloud_init_leftovers.is_empty() {
        review.set(Vm::CLOUD_INIT_LEFTOVERS, Vec::new());
        review.note(Vm::CLOUD_INIT_LEFTOVERS, "deletes ISOs that are no longer attached");
    }
    if let (Some(iso), Some(Unset)) =
        (&prior.cloud_init_iso, planned.cloud_init.as_ref().map(|it| &it.iso_datastore))
        && is_wanted
    {
        review.set(Vm::CLOUD_INIT.field(CloudInit::ISO_DATASTORE), iso.datastore().to_owned());
    }
    let nic = || Vm::NICS;
    let is_affected = review.changes().iter().map(|change| change.path()).any(|path| {
        path.is_within(Vm::CLOUD_INIT)
            || path.is(Vm::NAME)
            || path.is(Vm::CLOUD_INIT_SLOT)
            || path.is(nic())
            || path.is(nic().field(Nic::MAC))
            || path.is(nic().field(Nic::IPV4))
            || path.is(nic().field(Nic::IPV6))
            || path.is(nic().field(Nic::GATEWAY))
            || path.is(nic().field(Nic::GATEWAY6))
    });
    let changes = match (is_wanted, &prior.cloud_init_iso) {
        (true, None) => true,
        (true, Some(_)) => is_affected || prior.cloud_init_outdated,
        (false, Some(_)) => !keeps_foreign_iso(prior, review),
        (false, None) => false,
    };
    if changes {
        renew(is_wanted, prior, review);
    }
    if prior.cloud_init_outdated && (changes || prior.cloud_init_iso.is_none()) {
        review.set(Vm::CLOUD_INIT_OUTDATED, false);
    }
}

fn renew(is_wanted: bool, prior: &Vm, review: &mut VmReview<'_>) {
    review.set_unknown(Vm::CLOUD_INIT_ISO);
    let note = match is_wanted {
        true => "a new ISO: at its next start, the guest runs its first boot again",
        false => "the ISO is deleted",
    };
    review.note(Vm::CLOUD_INIT_ISO, note);
    if is_wanted && prior.cloud_init_datastore.is_some() {
        review.set_unknown(Vm::CLOUD_INIT_DATASTORE);
        review.effect(Vm::CLOUD_INIT_DATASTORE, Effect::Live);
        review.note(Vm::CLOUD_INIT_DATASTORE, "the ISO takes the place of Proxmox's drive");
    }
}

/// Whether `node` has the snippets, and a datastore for the ISO.
pub(super) async fn check(
    planned: &VmPlan,
    node: &str,
    review: &mut VmReview<'_>,
    api: &Connection,
) -> Result<()> {
    let Some(settings) = &planned.cloud_init else { return Ok(()) };
    let stays = review.prior().is_some_and(|prior| prior.node_name() == node);
    let changes = review.changes();
    let is_changed = |field: Field<Vm, VolumeId>| {
        changes.iter().any(|it| it.path().is(Vm::CLOUD_INIT) || it.path().is(field.clone()))
    };
    for (field, snippet) in snippets(settings) {
        if let Some(file) = snippet.known().filter(|_| !stays || is_changed(field.clone())) {
            report(review, field, require_file(api, node, file).await);
        }
    }
    let is_renewed = changes.iter().any(|change| change.path().is(Vm::CLOUD_INIT_ISO));
    if !is_declared(planned) || (stays && !is_renewed) {
        return Ok(());
    }
    let field = Vm::CLOUD_INIT.field(CloudInit::ISO_DATASTORE);
    let name = match &settings.iso_datastore {
        Known(name) => name.clone(),
        Unset => {
            let Some(name) = report(review, field.clone(), usual_datastore(api, node).await) else {
                return Ok(());
            };
            review.set(field.clone(), name.clone());
            name
        }
        _ => return Ok(()),
    };
    let datastore = report(review, field.clone(), require_datastore(api, node, &name, "iso").await);
    if datastore.is_some() {
        report(review, field, require_iso_privileges(api, &name).await);
    }
    if settings.password.known().is_some_and(|it| !it.expose().starts_with('$')) {
        let warning = "whoever may use the datastore's ISOs can read this: give a crypt hash";
        review.warn(Vm::CLOUD_INIT.field(CloudInit::PASSWORD), warning);
    }
    if let Some(prior) =
        review.prior().filter(|_| !is_renewed && datastore.is_some_and(|it| !it.shared))
    {
        review.set_unknown(Vm::CLOUD_INIT_ISO);
        review.note(Vm::CLOUD_INIT_ISO, format!("moves from {} with the VM", prior.node_name()));
    }
    Ok(())
}

/// An ISO that could not be deleted would stand in the way of every edit, and of the VM's end.
async fn require_iso_privileges(api: &Connection, datastore: &str) -> Result<()> {
    require_privilege(api, datastore, MAY_UPLOAD, "uploading the cloud-init ISO").await?;
    require_privilege(api, datastore, MAY_MANAGE, "deleting the cloud-init ISO").await
}

/// Of those that the caller may write to, a shared one if there is any, so that the VM can fail over.
pub(crate) async fn usual_datastore(api: &Connection, node: &str) -> Result<String> {
    let storages = api.facts.storages(node).await?;
    let mut usable: Vec<_> = (storages.iter())
        .filter(|it| it.enabled && it.active && it.content.iter().any(|it| it == "iso"))
        .collect();
    usable.sort_by_key(|storage| (!storage.shared, &storage.name));
    for Storage { name, .. } in &usable {
        if api.facts.allows(name, MAY_UPLOAD).await? && api.facts.allows(name, MAY_MANAGE).await? {
            return Ok(name.clone());
        }
    }
    let best = usable.first();
    best.map(|storage| storage.name.clone()).ok_or_else(|| {
        Error::new(format!("no datastore that you may use on {node} takes `iso` content"))
            .with_detail("Custom data travels as an ISO. Enable that content type under Datacenter > Storage.")
    })
}
