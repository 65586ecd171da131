//! Guest customization: its settings, when it runs and how far it has got.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Instant;

use super::State;
use crate::server::secret;
use crate::vcd::wire::error::{Result, require};
use crate::vcd::{Quirk, Step, Vm};

/// The elements between `Enabled` and the script, each with what it reads as when not set.
pub const FIELDS: [(&str, Option<&str>); 14] = [
    ("ChangeSid", FLAG),
    ("VirtualMachineId", None),
    ("JoinDomainEnabled", FLAG),
    ("UseOrgSettings", FLAG),
    ("DomainName", None),
    ("DomainUserName", None),
    ("DomainUserPassword", None),
    ("MachineObjectOU", None),
    ("AdminPasswordEnabled", FLAG),
    ("AdminPasswordAuto", FLAG),
    ("AdminPassword", None),
    ("AdminAutoLogonEnabled", FLAG),
    ("AdminAutoLogonCount", Some("0")),
    ("ResetPasswordRequired", FLAG),
];
pub const FLAG: Option<&str> = Some("false");

/// A VM's `GuestCustomizationSection`.
#[derive(Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Customization {
    /// Whether it is switched on.
    pub enabled: bool,
    /// The guest's host name.
    pub computer_name: String,
    /// The script, if it has one.
    pub script: Option<String>,
    /// The other elements by name, such as `ChangeSid` and `AdminPassword`. A missing flag is false.
    pub settings: BTreeMap<String, String>,
}

/// One run of guest customization.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CustomizationRun {
    /// The host name that the guest was given.
    pub computer_name: String,
    /// The script that ran.
    pub script: Option<String>,
    /// Whether the VM was stopped, or customization switched off, before the run had ended.
    pub interrupted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Pending,
    Begun { at: Instant, fails: bool },
}

impl fmt::Debug for Customization {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let settings = self.settings.iter().filter(|(name, _)| !name.ends_with("Password"));
        f.debug_struct("Customization")
            .field("enabled", &self.enabled)
            .field("computer_name", &self.computer_name)
            .field("script", &self.script)
            .field("settings", &settings.collect::<BTreeMap<_, _>>())
            .finish()
    }
}

impl Customization {
    pub(crate) fn for_vm(name: &str) -> Self {
        let letters = name.chars().filter(|it| it.is_ascii_alphanumeric() || *it == '-');
        let computer_name = letters.take(15).collect::<String>().trim_matches('-').to_owned();
        let is_usable = is_host_name(&computer_name, 15);
        let flags = ["AdminPasswordEnabled", "AdminPasswordAuto"];
        Self {
            computer_name: if is_usable { computer_name } else { "vm".into() },
            settings: flags.map(|flag| (flag.into(), "true".into())).into(),
            ..Self::default()
        }
    }

    pub(crate) fn is_set(&self, flag: &str) -> bool {
        self.settings.get(flag).is_some_and(|value| value == "true")
    }
}

fn is_host_name(name: &str, longest: usize) -> bool {
    let is_label = |label: &str| {
        !label.is_empty()
            && label.trim_matches('-') == label
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    name.len() <= longest
        && name.split('.').all(is_label)
        && !name.bytes().all(|byte| byte.is_ascii_digit())
}

impl State {
    pub(super) fn check_customization(&self, vm: &Vm) -> Result<()> {
        let Customization { computer_name, script, .. } = &vm.customization;
        let longest = if vm.os_type.starts_with("win") { 15 } else { 63 };
        require!(
            is_host_name(computer_name, longest),
            "Invalid computer name \"{computer_name}\": it can have up to {longest} letters, \
             digits and hyphens, and cannot be all digits or start or end with a hyphen."
        );
        let limit = self.config.script_limit;
        require!(
            script.as_ref().is_none_or(|script| script.chars().count() <= limit),
            "The customization script is longer than {limit} characters."
        );
        Ok(())
    }

    /// Called as the VM starts.
    pub(super) fn customize(&self, vm: &mut Vm) {
        if !(vm.customization.enabled && vm.needs_customization) {
            return;
        }
        vm.needs_customization = false;
        let at = Instant::now();
        if !vm.tools {
            let fails = self.has(Quirk::NoToolsFailsCustomization);
            vm.progress = if fails { Progress::Begun { at, fails } } else { Progress::Pending };
            return;
        }
        vm.progress = Progress::Begun { at, fails: self.attempt(Step::Customize, &vm.id).is_err() };
        let settings = &mut vm.customization;
        if settings.is_set("AdminPasswordEnabled") && settings.is_set("AdminPasswordAuto") {
            settings.settings.insert("AdminPassword".into(), secret().split_off(52));
        }
        let (computer_name, script) = (settings.computer_name.clone(), settings.script.clone());
        vm.customization_runs.push(CustomizationRun { computer_name, script, interrupted: false });
    }

    pub(super) fn interrupt_customization(&self, vm: &mut Vm) {
        if matches!(vm.progress, Progress::Begun { at, .. } if at.elapsed() < self.config.guest_time)
        {
            vm.progress = Progress::Pending;
            if let Some(run) = vm.customization_runs.last_mut() {
                run.interrupted = true;
            }
        }
    }

    pub fn customization_status(&self, vm: &Vm) -> &'static str {
        let Progress::Begun { at, fails } = vm.progress else { return "GC_PENDING" };
        let whole = self.config.guest_time;
        match at.elapsed() {
            elapsed if elapsed < whole / 3 => "GC_PENDING",
            elapsed if elapsed < whole / 3 * 2 => "REBOOT_PENDING",
            elapsed if elapsed < whole => "POST_GC_PENDING",
            _ if fails => "GC_FAILED",
            _ => "GC_COMPLETE",
        }
    }
}
