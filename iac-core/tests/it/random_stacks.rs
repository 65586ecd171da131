//! Random sequences of stacks, with random faults and drift, against what the cloud then holds.

use std::collections::BTreeMap;

use iac_core::prelude::*;
use proptest::collection::{btree_map, vec};
use proptest::option::{of, weighted};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::harness::*;
use crate::platform::{Fault, Network, Volume};

#[derive(Clone, Debug)]
struct Machine {
    image: &'static str,
    cores: u32,
    memory: Option<u32>,
    network: Option<u8>,
    /// Another machine whose id is this one's description, if it is declared before this one.
    follows: Option<u8>,
    disks: BTreeMap<u8, u32>,
    has_volume: bool,
    creates_first: bool,
    /// Declares the same machine under another address.
    in_module: bool,
}

#[derive(Clone, Debug)]
struct Round {
    /// The generation of each network, which is part of its name.
    networks: BTreeMap<u8, u8>,
    machines: BTreeMap<u8, Machine>,
    backwards: bool,
    fault: Option<(usize, Fault)>,
    drift: Option<usize>,
    /// Whether the run after a fault has this stack again, or the next one.
    retries: bool,
}

prop_compose! {
    fn machine()(
        image in select(&["debian", "debian", "rocky"][..]),
        (cores, memory) in (1..3_u32, of(1..3_u32)),
        (network, follows) in (of(0..2_u8), of(0..4_u8)),
        disks in btree_map(0..3_u8, 1..3_u32, 0..3),
        (has_volume, creates_first) in any::<(bool, bool)>(),
        in_module in proptest::bool::weighted(0.1),
    ) -> Machine {
        Machine { image, cores, memory, network, follows, disks, has_volume, creates_first, in_module }
    }
}

prop_compose! {
    fn round()(
        networks in btree_map(0..2_u8, 0..2_u8, 0..3),
        machines in btree_map(0..4_u8, machine(), 0..5),
        fault in weighted(0.7, (0..8_usize, select(&[Fault::Refuse, Fault::LoseReply, Fault::DieBefore, Fault::DieAfter][..]))),
        drift in of(0..4_usize),
        (backwards, retries) in any::<(bool, bool)>(),
    ) -> Round {
        Round { networks, machines, backwards, fault, drift, retries }
    }
}

impl Machine {
    fn name(&self, key: u8) -> String {
        format!("m{key}-{}", self.image)
    }
}

impl Round {
    fn in_order(&self) -> Vec<(u8, &Machine)> {
        let mut machines: Vec<_> = self.machines.iter().map(|(key, m)| (*key, m)).collect();
        if self.backwards {
            machines.reverse();
        }
        machines
    }

    fn declare(&self, s: &Scope) -> Result<()> {
        let networks =
            s.create_before_destroy().for_each("lan", &self.networks, |key, generation| {
                Network::builder().name(format!("lan{key}-{generation}"))
            });
        let mut ids: BTreeMap<u8, Value<String>> = BTreeMap::new();
        for (key, machine) in self.in_order() {
            let disks = machine.disks.iter().map(|(slot, size)| disk(&slot.to_string(), *size));
            let mut builder = server(&machine.name(key)).image(machine.image).cores(machine.cores);
            builder = builder.memory(machine.memory).disks(disks);
            if let Some(network) =
                machine.network.and_then(|key| networks.get(&key.to_string()).ok())
            {
                builder = builder.network(network.id());
            }
            if let Some(id) = machine.follows.and_then(|key| ids.get(&key)) {
                builder = builder.description(id);
            }
            let scope = if machine.in_module { s.module("other") } else { s.clone() };
            let first =
                if machine.creates_first { scope.create_before_destroy() } else { scope.clone() };
            let made = first.resource(&format!("m{key}"), builder);
            if machine.has_volume {
                let volume = Volume::builder().name(format!("of-{}", machine.name(key)));
                scope.resource(&format!("m{key}"), volume.server(made.name()));
            }
            ids.insert(key, made.id());
        }
        Ok(())
    }

    fn assert_matches(&self, site: &Site) {
        let names: Vec<_> = self.machines.iter().map(|(key, machine)| machine.name(*key)).collect();
        assert_eq!(site.cloud.server_names(), names);
        let mut ids = BTreeMap::new();
        for (key, machine) in self.in_order() {
            let (found, world) = (site.cloud.server(&machine.name(key)), site.cloud.world());
            let network = machine
                .network
                .and_then(|key| Some(format!("lan{key}-{}", self.networks.get(&key)?)));
            let disks: BTreeMap<u8, u32> =
                found.disks.iter().map(|d| (d.slot.parse().unwrap(), d.size)).collect();
            assert_eq!(
                (&*found.image, found.cores, found.memory),
                (machine.image, machine.cores, machine.memory)
            );
            assert_eq!(found.network, network.map(|name| world.networks[&name].id.clone()));
            assert_eq!(found.description.as_ref(), machine.follows.and_then(|key| ids.get(&key)));
            assert_eq!(disks, machine.disks);
            assert_eq!(
                world.volumes.contains_key(&format!("of-{}", found.name)),
                machine.has_volume
            );
            ids.insert(key, found.id);
        }
        let world = site.cloud.world();
        assert_eq!(world.networks.len(), self.networks.len());
        assert_eq!(world.volumes.len(), self.machines.values().filter(|m| m.has_volume).count());
    }
}

async fn play(rounds: Vec<Round>) {
    let site = Site::new();
    for round in rounds {
        if let Some(server) = round.drift.and_then(|at| site.cloud.server_names().get(at).cloned())
        {
            site.cloud.edit(&server, |server| server.cores += 10);
        }
        let declared = round.clone();
        let engine = site.engine(move |s: &Scope| declared.declare(s));
        site.cloud.world().countdown = round.fault;
        let outcome = site.run(&engine).await;
        let has_struck = round.fault.is_some() && site.cloud.world().countdown.take().is_none();
        match outcome {
            // Changes that fit in no order are refused before anything is done.
            Err(error) if error.to_string().contains("have to come first") => {
                assert!(site.cloud.changes().is_empty());
                continue;
            }
            Err(error) if !has_struck => panic!("{error}\n{:#?}", site.cloud.changes()),
            Err(_) if !round.retries => continue,
            Err(_) => drop(site.converge(&engine).await),
            Ok(_) => assert!(engine.plan().await.unwrap().is_empty()),
        }
        round.assert_matches(&site);
    }
    site.destroy(nothing).await.unwrap();
    assert!(site.cloud.world().is_empty() && site.addresses().await.is_empty());
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_cloud_follows_any_sequence_of_stacks(rounds in vec(round(), 1..6)) {
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        runtime.enable_time().start_paused(true).build().unwrap().block_on(play(rounds));
    }
}
