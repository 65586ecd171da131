//! The slots that drives sit in, such as `scsi0`.

/// Where a new cloud-init drive goes, in order of preference.
pub(crate) const CLOUD_INIT_SLOTS: [&str; 6] = ["ide2", "ide0", "ide1", "ide3", "sata5", "scsi30"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bus {
    Scsi,
    Virtio,
    Sata,
    Ide,
}

const BUSES: [(Bus, &str, u8); 4] = [
    (Bus::Scsi, "scsi", 31),
    (Bus::Virtio, "virtio", 16),
    (Bus::Sata, "sata", 6),
    (Bus::Ide, "ide", 4),
];

impl Bus {
    /// The bus of `slot`, if Proxmox has such a slot.
    pub(crate) fn of(slot: &str) -> Option<Self> {
        BUSES.into_iter().find_map(|(bus, name, slots)| {
            let digits = slot.strip_prefix(name)?;
            let number: u8 = digits.parse().ok()?;
            (number < slots && number.to_string() == digits).then_some(bus)
        })
    }

    pub(crate) fn describe_slots() -> String {
        BUSES.map(|(_, name, slots)| format!("{name}0 to {name}{}", slots - 1)).join(", ")
    }

    pub(crate) fn is_hot_pluggable(self) -> bool {
        matches!(self, Self::Scsi | Self::Virtio)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_real_slots_have_a_bus() {
        assert_eq!(Bus::of("scsi30"), Some(Bus::Scsi));
        for slot in ["scsi31", "scsi01", "scsi+1", "scsihw", "virtiofs0", "ide4", "SCSI0", ""] {
            assert_eq!(Bus::of(slot), None, "{slot}");
        }
    }
}
