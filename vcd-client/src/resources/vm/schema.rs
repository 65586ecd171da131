//! The fields of a VM.

use iac_core::backend::Schema;
use iac_core::{Field, MiB};

use super::{Customization, Disk, Entry, Nic};
use crate::api::{SizingPolicyId, TemplateId, VappId, VmId};

/// Either kind of VM, with the fields that a review fills in.
pub(super) trait Machine: Schema {
    const MEMORY: Field<Self, MiB>;
    const CPUS: Field<Self, u32>;
    const CPU_CORES: Field<Self, u32>;
    const NICS: Field<Self, Vec<Nic>>;

    fn settings(&self) -> Vm;
}

/// Writes both structs from the fields that they share.
macro_rules! machines {
    ($($(#[$($attribute:tt)*])* $field:ident: $outer:ident $(<$inner:ident>)?,)*) => {
        /// `vcd_vapp_vm`: a VM in a vApp. The VMs of one vApp are read and changed together.
        ///
        /// A field that is not set keeps the template's value.
        #[derive(Clone, Debug, Schema)]
        #[non_exhaustive]
        pub struct VappVm {
            /// Its vApp. Another vApp replaces the VM; a new name for the same one does not.
            #[iac(parent, identity)]
            pub vapp_name: String,
            /// Its name, unique in the vApp. It is renamed in place.
            #[iac(identity)]
            pub name: String,
            $($(#[$($attribute)*])* pub $field: $outer $(<$inner>)?,)*
        }

        /// `vcd_vm`: a VM that is in no vApp, and uses the organization's networks directly.
        ///
        /// A field that is not set keeps the template's value.
        #[derive(Clone, Debug, Schema)]
        #[non_exhaustive]
        pub struct Vm {
            /// Its name. It is renamed in place.
            pub name: String,
            $($(#[$($attribute)*])* pub $field: $outer $(<$inner>)?,)*
        }

        impl VappVm {
            pub(super) fn of(vapp_name: String, vm: Vm) -> Self {
                Self { vapp_name, name: vm.name, $($field: vm.$field,)* }
            }
        }

        impl VappVmPlan {
            pub(super) fn settings(&self) -> VmPlan {
                VmPlan { name: self.name.clone(), $($field: self.$field.clone(),)* }
            }
        }

        machines!(@machine VappVm: $($field)*);
        machines!(@machine Vm: $($field)*);
    };
    (@machine $name:ident: $($field:ident)*) => {
        impl Machine for $name {
            const MEMORY: Field<Self, MiB> = Self::MEMORY;
            const CPUS: Field<Self, u32> = Self::CPUS;
            const CPU_CORES: Field<Self, u32> = Self::CPU_CORES;
            const NICS: Field<Self, Vec<Nic>> = Self::NICS;

            fn settings(&self) -> Vm {
                Vm { name: self.name.clone(), $($field: self.$field.clone(),)* }
            }
        }
    };
}

machines! {
    /// The template that it is copied from. Another one later is a warning, and rebuilds nothing.
    #[iac(create_only)]
    vapp_template_id: TemplateId,
    /// Which of the template's VMs to copy, if it has several.
    #[iac(create_only)]
    vm_name_in_template: Option<String>,
    /// Whether to make full disks of the template's, as growing one needs in a fast-provisioned VDC.
    #[iac(create_only)]
    consolidate_disks_on_create: Option<bool>,
    /// Its description.
    description: Option<String>,
    /// The host name that customization gives the guest.
    #[iac(computed)]
    computer_name: Option<String>,
    /// Its memory. A change restarts it, except for an increase under `memory_hot_add_enabled`.
    #[iac(computed, unit = "MiB")]
    memory: Option<MiB>,
    /// Its CPUs in all. A change restarts it, except for an increase under `cpu_hot_add_enabled`.
    #[iac(computed)]
    cpus: Option<u32>,
    /// Cores per socket, which has to divide `cpus`. A change restarts it.
    #[iac(computed)]
    cpu_cores: Option<u32>,
    /// Whether memory can be added while it runs. A change restarts it.
    memory_hot_add_enabled: Option<bool>,
    /// Whether CPUs can be added while it runs. A change restarts it.
    cpu_hot_add_enabled: Option<bool>,
    /// Its sizing policy, which may fix `memory`, `cpus` and `cpu_cores`.
    #[iac(computed, nullable)]
    sizing_policy_id: Option<SizingPolicyId>,
    /// Where it is stored. The default is the VDC's.
    #[iac(computed)]
    storage_profile: Option<String>,
    /// Its NICs. A new VM has these and none of the template's.
    #[iac(each = "nic")]
    nics: Vec<Nic>,
    /// The index of its primary NIC. The default is the first.
    #[iac(computed, nullable)]
    primary_nic: Option<usize>,
    /// Disks to add, and disks of the template to grow. The others are kept.
    #[iac(each = "disk")]
    disks: Vec<Disk>,
    /// Metadata. Keys that others have set are kept.
    #[iac(each = "metadata_entry")]
    metadata: Vec<Entry>,
    /// OVF properties for the guest to read. The template's others are kept.
    #[iac(each = "guest_property")]
    guest_properties: Vec<Entry>,
    /// How the guest is customized.
    #[iac(block)]
    customization: Option<Customization>,
    /// Whether it runs. The default is `true`.
    #[iac(default = true)]
    power_on: bool,
    /// Its id.
    #[iac(output)]
    id: Option<VmId>,
    /// The id of its vApp, which for a standalone VM is a hidden one.
    #[iac(output)]
    vapp_id: Option<VappId>,
}
