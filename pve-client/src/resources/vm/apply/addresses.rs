//! The addresses that a guest's agent reports.

use std::net::IpAddr;
use std::time::Duration;

use iac_core::backend::Operation;
use iac_core::http::poll;
use iac_core::{Error, Result};

use crate::api::{AgentReply, GuestInterface, VmHandle};
use crate::resources::guest::network::is_reachable;
use crate::{Ipv4Config, Vm};

const DEFAULT_TIMEOUT_SECONDS: u32 = 300;

impl Vm {
    pub(super) fn has_static_ipv4(&self) -> bool {
        matches!(self.nic(Some(0)).and_then(|nic| nic.ipv4), Some(Ipv4Config::Static(_)))
    }

    fn can_answer(&self) -> bool {
        self.started == Some(true) && self.agent == Some(true)
    }

    /// Takes in what is reported. The last known addresses stay while there are none.
    fn learn(&mut self, interfaces: &[GuestInterface]) {
        let usable = |interface: &GuestInterface| -> Vec<IpAddr> {
            interface.addresses.iter().map(|address| address.ip).filter(is_reachable).collect()
        };
        let all: Vec<IpAddr> = interfaces.iter().flat_map(usable).collect();
        if !all.is_empty() {
            self.addresses = all;
        }
        // By MAC, so that a container bridge inside the guest is not taken for the NIC.
        let Some(mac) = self.nic(Some(0)).and_then(|nic| nic.mac.clone()) else { return };
        let is_first =
            |it: &&GuestInterface| it.mac.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(&mac));
        let reported =
            interfaces.iter().filter(is_first).flat_map(usable).find_map(|ip| match ip {
                IpAddr::V4(ip) => Some(ip),
                IpAddr::V6(_) => None,
            });
        if !self.has_static_ipv4() {
            self.ipv4 = reported.or(self.ipv4);
        }
    }
}

/// Never waits, so that a plan does not hang on a guest.
pub(super) async fn ask_once(vm: &mut Vm, handle: &VmHandle) -> Result<()> {
    if vm.can_answer()
        && let AgentReply::Answered(interfaces) = handle.agent_interfaces().await?
    {
        vm.learn(&interfaces);
    }
    Ok(())
}

/// Waits for the addresses that the stack uses and `vm` still lacks.
pub(super) async fn wait_for_wanted(vm: Vm, handle: &VmHandle, op: &Operation) -> Result<Vm> {
    let needs_ipv4 = op.wants(Vm::IPV4) && vm.ipv4.is_none();
    let needs_all = op.wants(Vm::ADDRESSES) && vm.addresses.is_empty();
    if !vm.can_answer() || !(needs_ipv4 || needs_all) {
        return Ok(vm);
    }
    let seconds = vm.agent_timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS);
    op.progress(format!("waiting up to {seconds} s for the guest agent to report an address"));
    // A lease comes some time after the interface's first IPv6 address.
    let expects_lease = vm.nic(Some(0)).is_some_and(|nic| nic.ipv4 == Some(Ipv4Config::Dhcp));
    let known = &vm;
    let answer = poll(Duration::from_secs(seconds.into()), |_| async move {
        let mut vm = known.clone();
        match handle.agent_interfaces().await? {
            AgentReply::Answered(interfaces) => vm.learn(&interfaces),
            AgentReply::NotAnswering => return Ok(None),
            AgentReply::VmNotRunning => return Err(Error::new("the VM has stopped")),
            _ => return Err("the guest has no agent until the VM is restarted".into()),
        }
        let is_complete = match needs_ipv4 || expects_lease {
            true => vm.ipv4.is_some() && !vm.addresses.is_empty(),
            false => !vm.addresses.is_empty(),
        };
        Ok(is_complete.then_some(vm))
    });
    let learnt = answer.await?.ok_or_else(|| {
        Error::new(format!("the guest agent reported no address within {seconds} s")).with_detail(
            "The stack uses this VM's address. Install qemu-guest-agent in the image, give the NIC \
             a static `ipv4`, or raise `agent_timeout`.",
        )
    })?;
    // What the plan showed as known stays as it was until the next refresh.
    let ipv4 = if needs_ipv4 { learnt.ipv4 } else { vm.ipv4 };
    let addresses = if needs_all { learnt.addresses } else { vm.addresses.clone() };
    Ok(Vm { ipv4, addresses, ..vm })
}
