//! Nodes whose `interfaces` file has more than the API can write.

use super::{bridge, pvesh};
use crate::resources::lab::*;

fn lab_with(stanzas: &str) -> Lab {
    let lab = Lab::new();
    lab.sim.edit_network_file("pve1", |file| format!("{file}{stanzas}\n"));
    lab
}

#[test]
fn a_second_address_is_not_lost_to_an_edit_elsewhere() {
    let lab = lab_with("iface eno4 inet static\n\taddress 10.0.0.1/24\n\taddress 10.0.1.1/24\n");
    let error = lab.try_apply(&only(bridge("vmbr1"))).unwrap_err();
    assert_says(error, &["would take the address 10.0.0.1 from pve1"]);
    assert_eq!(
        (lab.sim.staged_network_changes("pve1"), lab.sim.network_reloads("pve1")),
        (None, 0)
    );
    assert!(lab.state().addresses().is_empty());
}

#[test]
fn what_proxmox_tidies_away_is_not_taken_for_a_strangers_edit() {
    let lab = lab_with(
        "iface bond7 inet manual\n\tbond-slaves eno3\n\tbond-mode balance-alb\n\
         \tbond-xmit-hash-policy layer2\n\tbond-primary eno3\n\n\
         iface vmbr7 inet manual\n\tbridge-ports none\n\tbridge-stp off\n\tbridge-vids 10\n",
    );
    lab.apply(&only(bridge("vmbr1")));
    assert_eq!(lab.sim.network_reloads("pve1"), 1);
}

#[test]
fn lines_without_a_setting_are_kept_or_the_plan_fails() {
    let lab = lab_with("iface vmbr7 inet manual\n\tbridge-ports none\n\tpost-up /root/nat\n");
    let edited = |edited: pve_client::LinuxBridgeBuilder| {
        stack(move |s| s.import(&s.resource("nat", edited.clone()), "pve1:vmbr7"))
    };
    let with_ipv6 = || bridge("vmbr7").address6("fd00::1/64");
    assert_says(
        lab.refusal(&edited(with_ipv6())),
        &["drop the stanza that has \"post-up /root/nat\""],
    );

    lab.apply(&edited(with_ipv6().address("10.0.0.1/24")));
    assert_eq!(
        pvesh(&lab.sim, "GET /nodes/pve1/network/vmbr7", "")["options"][0],
        "post-up /root/nat"
    );
    assert_says(lab.refusal(&edited(with_ipv6())), &["drop the stanza"]);
}
