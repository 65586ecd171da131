//! Random sequences of stacks. After each, the cluster matches and the next plan is empty.

use std::collections::{BTreeMap, BTreeSet};

use iac_core::prelude::*;
use iac_sim::pve;
use proptest::collection::{btree_map, btree_set, vec};
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use pve_client::{CloudInit, Disk, Nic, Vm, VmBuilder, VolumeId};

use super::lab::*;

const NAMES: [&str; 3] = ["a", "b", "c"];
const SLOTS: [&str; 4] = ["scsi1", "scsi7", "virtio0", "sata0"];

#[derive(Clone, Debug)]
struct Machine {
    node: &'static str,
    fixed_id: Option<u32>,
    started: bool,
    cores: Option<u32>,
    memory: Option<u64>,
    tags: BTreeSet<&'static str>,
    description: Option<String>,
    user: Option<&'static str>,
    /// By slot: the datastore, and whether it poses as an SSD.
    disks: BTreeMap<&'static str, (&'static str, bool)>,
    /// The VLAN, and whether it has a static address.
    nics: Vec<(Option<u16>, bool)>,
    destroy_removed_disks: bool,
}

#[derive(Clone, Copy, Debug)]
enum Tampering {
    Delete,
    Stop,
    Start,
    Move,
    Rename,
}

fn machine() -> impl Strategy<Value = Machine> {
    let datastore = select(&["local-lvm", "fast-ssd"][..]);
    let place = (select(&["pve1", "pve2"][..]), option::weighted(0.2, 0..2u32), any::<bool>());
    let size = (option::of(1..4u32), option::of(512..4096u64));
    let labels = (
        btree_set(select(&["web", "db", "x.1"][..]), 0..3),
        option::of("[a-z ,;=&%+#é\n]{0,8}[a-z]"),
        option::of(select(&["ops", "admin"][..])),
    );
    let disks = btree_map(select(&SLOTS[..]), (datastore, any::<bool>()), 0..3);
    let nics = vec((option::of(1..4095u16), any::<bool>()), 0..3);
    (place, size, labels, disks, nics, any::<bool>()).prop_map(
        |(
            (node, fixed_id, started),
            (cores, memory),
            labels,
            disks,
            nics,
            destroy_removed_disks,
        )| {
            let (tags, description, user) = labels;
            Machine {
                node,
                fixed_id,
                started,
                cores,
                memory,
                tags,
                description,
                user,
                disks,
                nics,
                destroy_removed_disks,
            }
        },
    )
}

type Step = (BTreeMap<usize, Machine>, Option<Tampering>);

fn steps() -> impl Strategy<Value = Vec<Step>> {
    use Tampering::*;
    let tampering = option::of(select(&[Delete, Stop, Start, Move, Rename][..]));
    vec((btree_map(0..NAMES.len(), machine(), 0..=3), tampering), 2..6)
}

impl Machine {
    fn id(&self, number: usize) -> Option<u32> {
        self.fixed_id.map(|offset| 500 + 10 * number as u32 + offset)
    }

    /// Every disk grows at each step, since none may shrink.
    fn declare(&self, number: usize, size: u64, image: Value<VolumeId>) -> VmBuilder {
        let disks = self.disks.iter().map(|(slot, (datastore, ssd))| {
            let ssd = (*ssd && !slot.starts_with("virtio")).then_some(true);
            Disk::builder().slot(*slot).datastore(*datastore).size(GiB(size)).ssd(ssd)
        });
        let nics = self.nics.iter().enumerate().map(|(index, (vlan, is_static))| {
            let address = is_static.then(|| address(number, index));
            Nic::bridge("vmbr0").vlan(*vlan).ipv4(&address)
        });
        let vm = Vm::builder()
            .name(NAMES[number])
            .node(self.node)
            .vm_id(self.id(number))
            .started(self.started)
            .cores(self.cores)
            .memory(self.memory.map(MiB))
            .tags(Vec::from_iter(self.tags.iter().copied()))
            .description(&self.description)
            .destroy_removed_disks(self.destroy_removed_disks)
            .disk(disk(0, size).import_from(image))
            .disks(disks)
            .nics(nics);
        self.user.into_iter().fold(vm, |vm, user| vm.cloud_init(CloudInit::builder().user(user)))
    }

    fn assert_matches(&self, number: usize, size: u64, vm: &pve::Vm) {
        let text = |key| vm.option(key).map(str::to_owned);
        assert_eq!((vm.node.as_str(), vm.running), (self.node, self.started));
        assert!(self.id(number).is_none_or(|id| id == vm.vmid));
        assert_eq!(text("cores"), self.cores.map(|cores| cores.to_string()));
        assert_eq!(text("memory"), self.memory.map(|memory| memory.to_string()));
        assert_eq!(text("tags").unwrap_or_default(), Vec::from_iter(self.tags.clone()).join(";"));
        assert_eq!(
            (text("description"), vm.option("ciuser")),
            (self.description.clone(), self.user)
        );
        assert_eq!(vm.property("scsi0", "size"), Some(format!("{size}G")));
        for slot in SLOTS {
            let found = vm.property(slot, "file").map(|file| {
                (
                    file.split(':').next().unwrap().to_owned(),
                    vm.property(slot, "size").unwrap(),
                    vm.property(slot, "ssd").is_some(),
                )
            });
            let declared = self.disks.get(slot).map(|(datastore, ssd)| {
                (datastore.to_string(), format!("{size}G"), *ssd && !slot.starts_with("virtio"))
            });
            assert_eq!(found, declared, "{slot}");
        }
        for index in 0..3 {
            let (key, declared) = (format!("net{index}"), self.nics.get(index));
            let vlan = vm.option(&key).map(|_| vm.property(&key, "tag"));
            assert_eq!(vlan, declared.map(|(vlan, _)| vlan.map(|vlan| vlan.to_string())));
            let expected =
                declared.filter(|nic| nic.1).map(|_| format!("ip={}", address(number, index)));
            assert_eq!(vm.option(&format!("ipconfig{index}")), expected.as_deref());
        }
        // Proxmox itself edits the boot order when a device in it goes.
        assert!(vm.pending.keys().all(|key| key == "boot"), "{:?}", vm.pending);
    }
}

fn address(number: usize, index: usize) -> String {
    format!("10.0.{index}.{}/24", number + 10)
}

fn tamper(sim: &pve::Cluster, tampering: Tampering) {
    let Some(vm) = sim.vms().pop() else { return };
    match tampering {
        Tampering::Delete => sim.delete_vm(vm.vmid),
        Tampering::Start if !vm.running => sim.start_vm(vm.vmid),
        Tampering::Start | Tampering::Stop => sim.stop_vm(vm.vmid),
        Tampering::Move => sim.move_vm(vm.vmid, "pve3"),
        Tampering::Rename => sim.set_option(vm.vmid, "name", "renamed"),
    }
    .unwrap();
}

proptest! {
    #![proptest_config(Config {
        cases: std::env::var("PROPTEST_CASES").map_or(24, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        max_shrink_iters: 100,
        ..Config::default()
    })]

    #[test]
    fn the_cluster_follows_any_sequence_of_stacks(steps in steps()) {
        let lab = Lab::new();
        for (size, (machines, tampering)) in (8..).zip(steps) {
            let declared = machines.clone();
            lab.apply(&stack(move |s| {
                let debian = s.resource("debian", image().datastore("fast-ssd"));
                let named = declared.iter().map(|(number, it)| (NAMES[*number], (*number, it)));
                s.for_each("vm", named, |_, (number, it)| it.declare(number, size, debian.volume_id()));
            }));
            assert_eq!(lab.sim.vms().len(), machines.len());
            for (number, machine) in machines {
                machine.assert_matches(number, size, &lab.sim.vm_named(NAMES[number]).unwrap());
            }
            tampering.into_iter().for_each(|tampering| tamper(&lab.sim, tampering));
        }
        lab.destroy_all();
    }
}
