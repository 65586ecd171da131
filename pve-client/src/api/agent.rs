//! Asking a VM's guest agent.

use std::net::IpAddr;

use iac_core::http::Method;
use serde_json::Value;

use super::reply::Fields;
use super::{Error, Result, VmHandle};

/// What came of a question to the guest agent.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AgentReply<T> {
    /// Its answer.
    Answered(T),
    /// The guest is still starting, or has no agent installed. Waiting may help.
    NotAnswering,
    /// The VM is stopped.
    VmNotRunning,
    /// The VM's `agent` option is not set.
    NotConfigured,
}

/// A network interface inside a guest.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GuestInterface {
    /// The guest's name for it, such as `eth0` or `lo`.
    pub name: String,
    /// Its MAC address, in the guest's choice of case.
    pub mac: Option<String>,
    /// Its addresses, including loopback and link-local ones.
    pub addresses: Vec<GuestAddress>,
}

/// An address of a [`GuestInterface`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GuestAddress {
    /// The address.
    pub ip: IpAddr,
    /// The length of its network's prefix.
    pub prefix: Option<u8>,
}

// The guest writes these, so an entry that makes no sense is skipped and not an error.
impl GuestInterface {
    pub(super) fn parse(entry: &Value) -> Option<Self> {
        let addresses = entry["ip-addresses"].as_array().into_iter().flatten();
        Some(Self {
            name: entry.text("name")?,
            mac: entry.text("hardware-address"),
            addresses: addresses.filter_map(GuestAddress::parse).collect(),
        })
    }
}

impl GuestAddress {
    fn parse(entry: &Value) -> Option<Self> {
        // Windows appends the zone, as in fe80::1%12.
        let ip = entry["ip-address"].as_str()?.split('%').next()?.parse().ok()?;
        Some(Self { ip, prefix: entry.number("prefix").and_then(|bits| bits.try_into().ok()) })
    }
}

impl VmHandle {
    /// Asks the guest agent for the network interfaces, once.
    ///
    /// # Errors
    ///
    /// Without `VM.GuestAgent.Audit` it is [denied](Error::is_permission_denied), and waiting will
    /// not help.
    pub async fn agent_interfaces(&self) -> Result<AgentReply<Vec<GuestInterface>>> {
        match self.client.send(self.call(Method::Get, &["agent", "network-get-interfaces"])).await {
            Ok(reply) => reply.parse(|data| {
                let interfaces = data["result"].as_array()?.iter();
                Some(AgentReply::Answered(interfaces.filter_map(GuestInterface::parse).collect()))
            }),
            Err(error) => silence(&error).ok_or(error),
        }
    }
}

fn silence<T>(error: &Error) -> Option<AgentReply<T>> {
    let says = |text| error.status() == Some(500) && error.message().contains(text);
    if error.is_not_running() {
        Some(AgentReply::VmNotRunning)
    } else if says("No QEMU guest agent configured") {
        Some(AgentReply::NotConfigured)
    } else if says("guest agent is not running") || (says("'guest-") && says("got timeout")) {
        Some(AgentReply::NotAnswering)
    } else {
        None
    }
}
