//! The files on a NoCloud ISO.

use iac_core::{Error, Result};
use serde_json::{Value as Json, json};

use crate::{CloudInit, Ipv4Config, Ipv6Config, Nic, Vm};

/// What state holds in place of a secret.
const DIGEST_PREFIX: &str = "iac-digest:";

/// The files, in order of name.
pub(super) fn of(vm: &Vm) -> Result<Vec<(&'static str, String)>> {
    let settings = vm.cloud_init.as_ref();
    let custom = |get: fn(&CloudInit) -> &Option<String>| settings.and_then(|it| get(it).clone());
    let (user, vendor) = (custom(|it| &it.user_data), custom(|it| &it.vendor_data));
    let network = custom(|it| &it.network_data).unwrap_or_else(|| yaml(&network(vm)));
    let password = settings.and_then(|it| Some(it.password.as_ref()?.expose()));
    let texts = [user.as_ref(), vendor.as_ref(), Some(&network), password];
    if texts.into_iter().flatten().any(|text| text.starts_with(DIGEST_PREFIX)) {
        return Err(Error::new(
            "the cloud-init ISO needs a secret of which only the digest is kept",
        )
        .with_detail("Take `cloud_init` out of `ignore_changes` for this change."));
    }
    let mut generated = login(settings, password.map(String::as_str));
    generated["manage_etc_hosts"] = true.into();
    let generated = cloud_config(&generated);
    // cloud-init lays user data over vendor data, so the settings hold unless the user's differ.
    let (user, vendor) = match user {
        Some(user) => (user, vendor.unwrap_or(generated)),
        None => (generated, vendor.unwrap_or_default()),
    };
    let host_name = match settings.and_then(|it| it.dns_domain.as_ref()?.split(' ').next()) {
        Some(domain) if !vm.name.contains('.') => format!("{}.{domain}", vm.name),
        _ => vm.name.clone(),
    };
    // As with Proxmox's own drive, other data is another instance, whose first boot runs again.
    let instance = super::short(&json!([vm.uuid, host_name, user, network, vendor]).to_string());
    let meta = json!({ "instance-id": format!("iid-{instance}"), "local-hostname": host_name });
    Ok(vec![
        ("meta-data", yaml(&meta)),
        ("network-config", network),
        ("user-data", user),
        ("vendor-data", vendor),
    ])
}

pub(super) fn login(settings: Option<&CloudInit>, password: Option<&str>) -> Json {
    let mut config =
        json!({ "package_upgrade": settings.and_then(|it| it.upgrade) != Some(false) });
    if let Some(user) = settings.and_then(|it| it.user.as_ref()) {
        config["user"] = json!({ "name": user });
        if user == "root" {
            config["disable_root"] = false.into();
        }
    }
    if let Some(password) = password {
        config["password"] = password.into();
        config["chpasswd"] = json!({ "expire": false });
    }
    if let Some(keys) = settings.and_then(|it| it.ssh_keys.as_ref()).filter(|it| !it.is_empty()) {
        config["ssh_authorized_keys"] = json!(keys);
    }
    config
}

/// Version 1, which every image reads. With no address declared, the first NIC uses DHCP.
pub(super) fn network(vm: &Vm) -> Json {
    let has_address = |nic: &&Nic| nic.ipv4.is_some() || nic.ipv6.is_some();
    let mut entries: Vec<Json> =
        vm.nics.iter().filter(has_address).map(|nic| interface(nic, subnets(nic))).collect();
    if entries.is_empty() {
        entries.extend(vm.nics.first().map(|nic| interface(nic, vec![json!({ "type": "dhcp4" })])));
    }
    let settings = vm.cloud_init.as_ref();
    let servers = settings.and_then(|it| it.dns_servers.clone()).unwrap_or_default();
    let domains = settings.and_then(|it| it.dns_domain.as_deref()).unwrap_or_default();
    let domains: Vec<&str> = domains.split_whitespace().collect();
    if !servers.is_empty() || !domains.is_empty() {
        entries.push(json!({ "type": "nameserver", "address": servers, "search": domains }));
    }
    json!({ "version": 1, "config": entries })
}

fn interface(nic: &Nic, subnets: Vec<Json>) -> Json {
    json!({
        "type": "physical",
        "name": format!("eth{}", nic.index.unwrap_or_default()),
        "mac_address": nic.mac.as_deref().map(str::to_ascii_lowercase),
        "subnets": subnets,
    })
}

fn subnets(nic: &Nic) -> Vec<Json> {
    let fixed = |kind: &str, address: String, gateway: Option<String>| match gateway {
        Some(gateway) => json!({ "type": kind, "address": address, "gateway": gateway }),
        None => json!({ "type": kind, "address": address }),
    };
    let ipv4 = nic.ipv4.map(|config| match config {
        Ipv4Config::Static(it) => {
            fixed("static", it.to_string(), nic.gateway.map(|ip| ip.to_string()))
        }
        Ipv4Config::Dhcp => json!({ "type": "dhcp4" }),
    });
    let ipv6 = nic.ipv6.map(|config| match config {
        Ipv6Config::Static(it) => {
            fixed("static6", it.to_string(), nic.gateway6.map(|ip| ip.to_string()))
        }
        Ipv6Config::Dhcp => json!({ "type": "dhcp6" }),
        Ipv6Config::Auto => json!({ "type": "ipv6_slaac" }),
    });
    ipv4.into_iter().chain(ipv6).collect()
}

pub(crate) fn cloud_config(config: &Json) -> String {
    format!("#cloud-config\n{}", yaml(config))
}

/// JSON is YAML in which all text is quoted, but for a few characters that YAML wants escaped.
fn yaml(value: &Json) -> String {
    let mut sorted = value.clone();
    sorted.sort_all_objects();
    let mut text = String::new();
    for c in format!("{sorted:#}\n").chars() {
        match c {
            '\u{7f}'..='\u{9f}'
            | '\u{2028}'
            | '\u{2029}'
            | '\u{feff}'
            | '\u{fffe}'
            | '\u{ffff}' => {
                text += &format!("\\u{:04x}", u32::from(c));
            }
            c => text.push(c),
        }
    }
    text
}
