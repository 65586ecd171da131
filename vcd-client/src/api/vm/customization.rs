//! Guest customization.

use iac_core::Secret;
use iac_core::http::Method;

use crate::api::xml::Element;
use crate::api::{Client, Result, Task, VmId};

const SECTION: &str = "GuestCustomizationSection";

const ORDER: &[&str] = &[
    "Enabled",
    "ChangeSid",
    "VirtualMachineId",
    "JoinDomainEnabled",
    "UseOrgSettings",
    "DomainName",
    "DomainUserName",
    "DomainUserPassword",
    "MachineObjectOU",
    "AdminPasswordEnabled",
    "AdminPasswordAuto",
    "AdminPassword",
    "AdminAutoLogonEnabled",
    "AdminAutoLogonCount",
    "ResetPasswordRequired",
    "CustomizationScript",
    "ComputerName",
];

/// What is done to a guest at its first start.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Customization {
    /// Whether it is done at all. While it is, a change of name or network has it done again.
    pub enabled: bool,
    /// The guest's host name.
    pub computer_name: String,
    /// The script, which often holds secrets.
    pub script: Secret,
    /// Whether a Windows guest gets a new SID.
    pub change_sid: bool,
    /// The administrator's password, unless it is generated or left alone.
    pub admin_password: Option<Secret>,
    source: Element,
}

/// How far a guest's customization has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CustomizationStatus {
    /// It has not ended. Without VMware Tools it never may.
    Pending,
    /// It succeeded.
    Complete,
    /// It failed.
    Failed,
}

fn chosen_password(xml: &Element) -> Option<Secret> {
    let is_chosen = xml.flag("AdminPasswordEnabled") == Some(true)
        && xml.flag("AdminPasswordAuto") != Some(true);
    xml.text("AdminPassword").filter(|_| is_chosen).map(Secret::from)
}

impl Customization {
    pub(super) fn read(xml: Option<&Element>) -> Self {
        let xml = xml.map_or_else(|| Element::section(SECTION), |xml| xml.clone().without("Link"));
        Self {
            enabled: xml.flag("Enabled").unwrap_or_default(),
            computer_name: xml.text("ComputerName").unwrap_or_default().to_owned(),
            script: xml.text("CustomizationScript").unwrap_or_default().into(),
            change_sid: xml.flag("ChangeSid").unwrap_or_default(),
            admin_password: chosen_password(&xml),
            source: xml,
        }
    }

    pub(super) fn write(&self) -> Element {
        let mut xml = self.source.clone();
        let filled = |text: &str| Some(text.to_owned()).filter(|text| !text.is_empty());
        xml.set(ORDER, "Enabled", Some(self.enabled));
        xml.set(ORDER, "ChangeSid", Some(self.change_sid));
        xml.set(ORDER, "CustomizationScript", Some(self.script.expose()));
        xml.set(ORDER, "ComputerName", filled(&self.computer_name));
        if self.admin_password != chosen_password(&self.source) {
            let password = self.admin_password.as_ref().map(Secret::expose);
            xml.set(ORDER, "AdminPasswordEnabled", Some(password.is_some()));
            xml.set(ORDER, "AdminPasswordAuto", Some(false));
            xml.set(ORDER, "AdminPassword", password);
        }
        xml
    }
}

impl Client {
    /// Asks how far a guest's customization has come.
    pub async fn customization_status(&self, id: &VmId) -> Result<CustomizationStatus> {
        let path = format!("{}/guestcustomizationstatus", id.path());
        let xml = self.get(&path, "GuestCustomizationStatusSection").await?;
        Ok(match xml.text("GuestCustStatus") {
            Some("GC_COMPLETE") => CustomizationStatus::Complete,
            Some("GC_FAILED") => CustomizationStatus::Failed,
            _ => CustomizationStatus::Pending,
        })
    }

    /// Replaces a VM's customization settings, also while it runs.
    pub async fn set_customization(&self, id: &VmId, settings: &Customization) -> Result<Task> {
        let body = ("guestCustomizationSection", settings.write());
        self.start(Method::Put, &format!("{}/guestCustomizationSection", id.path()), Some(body))
            .await
    }
}
