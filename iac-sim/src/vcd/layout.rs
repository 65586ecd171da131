//! The templates and sizing policies of a configuration.

use serde::Deserialize;

/// A vApp template.
///
/// By default it is in the catalog `templates` and holds one VM of its own name, with VMware Tools,
/// 1 CPU, 2048 MB, a 16384 MB paravirtual disk, an unconnected NIC and customization off.
///
/// ```
/// # use iac_sim::vcd::Template;
/// Template::new("hardened").catalog("security").script("#!/bin/sh\nharden");
/// ```
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Template {
    pub(super) name: String,
    pub(super) catalog: String,
    pub(super) vms: Vec<String>,
    pub(super) os_type: String,
    pub(super) cpus: u32,
    pub(super) memory_mb: u64,
    pub(super) disks_mb: Vec<u64>,
    pub(super) script: Option<String>,
    pub(super) tools: bool,
}

impl Default for Template {
    fn default() -> Self {
        Self::new("")
    }
}

impl Template {
    /// A template with this name.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            catalog: "templates".into(),
            vms: Vec::new(),
            os_type: "rhel9_64Guest".into(),
            cpus: 1,
            memory_mb: 2048,
            disks_mb: vec![16384],
            script: None,
            tools: true,
        }
    }

    /// Puts it in this catalog, which is made if need be.
    pub fn catalog(self, catalog: impl Into<String>) -> Self {
        Self { catalog: catalog.into(), ..self }
    }

    /// Gives it several VMs, alike but for their names.
    pub fn vms(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { vms: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Such as `windows2019srv_64Guest`. Windows takes computer names of 15 characters at most.
    pub fn os_type(self, os_type: impl Into<String>) -> Self {
        Self { os_type: os_type.into(), ..self }
    }

    /// The number of CPUs, each with one core.
    pub fn cpus(self, cpus: u32) -> Self {
        Self { cpus, ..self }
    }

    /// The memory.
    pub fn memory_mb(self, memory_mb: u64) -> Self {
        Self { memory_mb, ..self }
    }

    /// Replaces the disks, which are on paravirtual bus 0 from unit 0. Seven at most.
    pub fn disks_mb(self, sizes: impl IntoIterator<Item = u64>) -> Self {
        Self { disks_mb: sizes.into_iter().collect(), ..self }
    }

    /// Switches guest customization on, with this script.
    pub fn script(self, script: impl Into<String>) -> Self {
        Self { script: Some(script.into()), ..self }
    }

    /// Its VMs cannot be shut down gracefully or customized, and report no DHCP address.
    pub fn without_tools(self) -> Self {
        Self { tools: false, ..self }
    }
}

/// A VM sizing policy. What it fixes beats a VM's own values.
///
/// ```
/// # use iac_sim::vcd::SizingPolicy;
/// SizingPolicy::new("big-memory").memory_mb(65536);
/// ```
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct SizingPolicy {
    pub(super) name: String,
    pub(super) cpus: Option<u32>,
    pub(super) cores_per_socket: Option<u32>,
    pub(super) memory_mb: Option<u64>,
}

impl SizingPolicy {
    /// A policy that fixes nothing yet.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Fixes the total number of CPUs and the cores in each socket.
    pub fn cpus(self, cpus: u32, cores_per_socket: u32) -> Self {
        Self { cpus: Some(cpus), cores_per_socket: Some(cores_per_socket), ..self }
    }

    /// Fixes the memory.
    pub fn memory_mb(self, memory_mb: u64) -> Self {
        Self { memory_mb: Some(memory_mb), ..self }
    }
}
