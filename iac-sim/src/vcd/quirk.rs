//! The behaviours that no source settles.

use serde::Deserialize;

/// The less likely way in which a real server may behave, where no source says which it is.
///
/// A client should work with each of [`Quirk::ALL`] switched on through
/// [`Config::quirk`](super::Config::quirk).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Quirk {
    /// An unsupported API version gets 400 with an error document, not a bare 406.
    VersionIsBadRequest,
    /// `BUSY_ENTITY` and `OPERATION_LIMITS_EXCEEDED` arrive inside a failed task, not as a 400.
    BusyInsideTask,
    /// A running task's status is `postRunning`.
    PostRunning,
    /// A task on a VM holds its vApp too, so that siblings cannot be changed in parallel.
    SiblingsShareLock,
    /// A `VmSpecSection` or `ProductSection` in a `SourcedItem`, and a `ProductSection` in a
    /// reconfiguration, take effect. By default they are ignored.
    ExtraSectionsApplied,
    /// Those sections get 400.
    ExtraSectionsRefused,
    /// When one VM of a recompose fails, the others stay. By default all new VMs are removed.
    FailedBatchKeepsOthers,
    /// A VM that could not be created stays in its vApp, with status -1.
    FailedVmRemains,
    /// A recompose that both adds and deletes gets 400.
    MixedRecomposeRefused,
    /// A recompose without a `Description` clears the vApp's.
    RecomposeClearsDescription,
    /// The VMs inside a vApp's document have no `VmSpecSection`.
    ChildrenWithoutSpec,
    /// A `VmSpecSection` takes effect even without `Modified="true"`.
    UnmodifiedSpecApplied,
    /// A `VmSpecSection` without its CPUs, cores, memory or `OsType` gets 400. By default what it
    /// leaves out is kept.
    PartialSpecRefused,
    /// `VmCapabilities` in `reconfigureVm` or a `ReconfigureItem` is ignored, so that the hot-add
    /// flags of an existing VM change only by `PUT vmCapabilities`.
    CapabilitiesNeedOwnRequest,
    /// A `DiskSection` that changes nothing gets 400.
    UnchangedDisksRefused,
    /// Disks can be made smaller.
    DisksShrink,
    /// A VM that is off but still deployed has status 20, not 8.
    PartiallyPoweredOff,
    /// Without VMware Tools, customization ends as `GC_FAILED`. By default it stays `GC_PENDING`.
    NoToolsFailsCustomization,
    /// The VDC's links for creating a standalone VM lead to other paths than the usual ones.
    OtherStandalonePaths,
    /// Under `/cloudapi`, what has been deleted is 404, not 403.
    CloudApiNotFound,
    /// An update of a NAT rule must carry the rule's `version`.
    NatNeedsVersion,
}

impl Quirk {
    /// Every quirk.
    pub const ALL: &[Self] = &[
        Self::VersionIsBadRequest,
        Self::BusyInsideTask,
        Self::PostRunning,
        Self::SiblingsShareLock,
        Self::ExtraSectionsApplied,
        Self::ExtraSectionsRefused,
        Self::FailedBatchKeepsOthers,
        Self::FailedVmRemains,
        Self::MixedRecomposeRefused,
        Self::RecomposeClearsDescription,
        Self::ChildrenWithoutSpec,
        Self::UnmodifiedSpecApplied,
        Self::PartialSpecRefused,
        Self::CapabilitiesNeedOwnRequest,
        Self::UnchangedDisksRefused,
        Self::DisksShrink,
        Self::PartiallyPoweredOff,
        Self::NoToolsFailsCustomization,
        Self::OtherStandalonePaths,
        Self::CloudApiNotFound,
        Self::NatNeedsVersion,
    ];
}
