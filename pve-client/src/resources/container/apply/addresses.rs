//! The addresses that a running container has. Its node reports them without an agent.

use std::net::IpAddr;
use std::time::Duration;

use iac_core::backend::{Operation, Reading};
use iac_core::http::poll;
use iac_core::{Error, Result};

use crate::api::ContainerHandle;
use crate::resources::guest::Found;
use crate::resources::guest::network::is_reachable;
use crate::{Container, Ipv4Config};

const DEFAULT_TIMEOUT_SECONDS: u32 = 120;

/// Takes in what is reported. The last known addresses stay while there are none.
async fn learn(container: &mut Container, found: &Found) -> Result<()> {
    let first = container.nic(Some(0)).and_then(|nic| nic.name.clone());
    let (mut all, mut lease) = (Vec::new(), None);
    for interface in ContainerHandle(found.handle.clone()).interfaces().await? {
        for ip in interface.addresses.iter().map(|address| address.ip).filter(is_reachable) {
            all.push(ip);
            if let (IpAddr::V4(ip), true) = (ip, first.as_ref() == Some(&interface.name)) {
                lease.get_or_insert(ip);
            }
        }
    }
    if !all.is_empty() {
        container.addresses = all;
    }
    container.ipv4 = container.static_ipv4().or(lease).or(container.ipv4);
    Ok(())
}

/// Never waits, so that a plan does not hang on a container.
pub(super) async fn ask_once(
    container: &mut Container,
    found: &Found,
    reading: &Reading,
) -> Result<()> {
    let is_wanted = reading.wants(Container::ADDRESSES)
        || (reading.wants(Container::IPV4) && container.static_ipv4().is_none());
    if is_wanted && container.started == Some(true) {
        learn(container, found).await
    } else {
        Ok(())
    }
}

/// Waits for the addresses that the stack uses and `container` still lacks.
pub(super) async fn wait_for_wanted(
    container: Container,
    found: &Found,
    op: &Operation,
) -> Result<Container> {
    let needs_ipv4 = op.wants(Container::IPV4) && container.ipv4.is_none();
    let needs_all = op.wants(Container::ADDRESSES) && container.addresses.is_empty();
    if container.started != Some(true) || container.nics.is_empty() || !(needs_ipv4 || needs_all) {
        return Ok(container);
    }
    let seconds = container.address_timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS);
    op.progress(format!("waiting up to {seconds} s for an address"));
    // A lease comes some time after the interface's first IPv6 address.
    let awaits_ipv4 =
        needs_ipv4 || container.nic(Some(0)).is_some_and(|nic| nic.ipv4 == Some(Ipv4Config::Dhcp));
    let known = &container;
    let answer = poll(Duration::from_secs(seconds.into()), |_| async move {
        let mut now = known.clone();
        learn(&mut now, found).await?;
        let is_complete = !now.addresses.is_empty() && (now.ipv4.is_some() || !awaits_ipv4);
        Ok::<_, Error>(is_complete.then_some(now))
    });
    let Some(learnt) = answer.await? else {
        return Err(Error::new(format!("the container got no address within {seconds} s")).with_detail(
            "The stack uses its address. Check the network's DHCP server, give the NIC a static \
             `ipv4`, or raise `address_timeout`.",
        ));
    };
    // What the plan showed as known stays as it was until the next refresh.
    Ok(Container {
        ipv4: if needs_ipv4 { learnt.ipv4 } else { container.ipv4 },
        addresses: if needs_all { learnt.addresses } else { container.addresses.clone() },
        ..container
    })
}
