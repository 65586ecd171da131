//! Switches for behaviour that differs between servers, or that no source confirms.

use serde::Deserialize;

macro_rules! quirks {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// A way in which a real server may differ from the simulator's default. A client should
        /// work with and without each. In JSON the names are in snake case.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum Quirk {
            $($(#[$doc])* $name,)*
        }

        impl Quirk {
            /// Every quirk. Any of them can be combined.
            pub const ALL: &[Self] = &[$(Self::$name),*];
        }
    };
}

quirks! {
    /// vRA 8 answers `/automation/config.json` with 200 and no version, not with 404.
    ConfigWithoutVersion,
    /// VCF Automation has its token endpoint only below `/tm`.
    TokenPathNeedsTm,
    /// VCF Automation takes the vRA 8 login and refuses its own.
    UpgradedOrganization,
    /// Each VCF Automation login returns a new refresh token and ends the old one.
    RotatingRefreshToken,

    /// A user who is no administrator can use projects without being a member.
    MembershipNotNeeded,
    /// `/catalog/api/admin` and `/policy/api` are open to a Service Broker user.
    BrokerUserAdministers,
    /// `/blueprint/api` can be read, though not written, with a Service Broker role alone.
    BrokerUserReadsBlueprints,

    /// IaaS listings leave out `totalElements`.
    NoTotalElements,
    /// A doubled quote in `$filter` is a 400, so a name with a quote cannot be filtered on.
    NoQuotesInFilter,
    /// `name=` on blueprints matches substrings.
    BlueprintNameIsSubstring,

    /// Blueprint content reads back reformatted and without its comments.
    ReformatsContent,
    /// A version has its `content` without `$select`.
    VersionContentWithoutSelect,
    /// Reusing a version string is a 409, not a 400.
    DuplicateVersionIsConflict,
    /// An invalid draft can be versioned.
    VersionsInvalidDraft,
    /// Deleting a blueprint that has a released version is a 409.
    ReleasedVersionBlocksDelete,

    /// Input schemas write their bounds as `30.0`.
    FloatBounds,
    /// An input without a default is not required.
    InputsOptional,
    /// A request's `inputs` hold numbers and booleans as strings.
    RequestInputsAsStrings,
    /// An update keeps the inputs that it omits, instead of resetting them to their defaults.
    OmittedInputsKept,
    /// After a failed update a deployment shows its old inputs and version, not the attempted ones.
    FailedUpdateKeepsInputs,

    /// A blueprint request is answered with 201 if it has ended already, and one with bad content
    /// or inputs is a 201 with status `FAILED` and no deployment, not a 400.
    AnswersWhenFinished,
    /// A blueprint request and its deployment request have the same id.
    SharedRequestId,
    /// A deployment's `status` and `lastRequest` stay those of the previous request until the new
    /// one is `INPROGRESS`, and so also while it waits for approval.
    LateStatus,
    /// A create ends in `UPDATE_SUCCESSFUL`.
    CreateEndsAsUpdate,
    /// Lease, owner, tag and power actions set the `UPDATE_*` statuses, which hides a failed update.
    ActionsCountAsUpdates,
    /// A deployment whose creation is rejected disappears, instead of becoming `CREATE_FAILED`.
    RejectedCreateVanishes,
    /// A deployment in `CREATE_FAILED` does not hold its name.
    FailedCreateFreesName,
    /// A request on a deployment that is running another is a 400, not a 409.
    BusyIsBadRequest,
    /// A deleted deployment is read once more, as `DELETE_SUCCESSFUL`, before it is a 404.
    DeletedLingers,
    /// The requests of a deleted deployment are a 404 too, the one that deleted it included.
    RequestsGoWithDeployment,

    /// A plan can be read before its request is `FINISHED`. By default it is empty until then.
    PlanReadyAtOnce,
    /// The plan of a new deployment has no `deploymentId`. By default it has one that names nothing.
    PlanWithoutDeploymentId,

    /// A resource whose `count` is 1 is called `Name`, not `Name[0]`.
    SingleInstanceUnindexed,
    /// All instances of a resource are called `Name`.
    InstancesShareName,
    /// With `expand=resources`, `properties` has only `resourceName` and `powerState`.
    SummaryResources,

    /// A catalog source has imported by the time its POST is answered.
    ImportsAtOnce,
    /// A release reaches the catalog without a new import.
    CatalogFollowsReleases,
    /// The catalog still serves the schema of a version that has been unreleased.
    UnreleasedVersionReadable,
    /// A blueprint request cannot update a deployment that came from the catalog.
    CatalogDeploymentsPinned,
    /// Such an update changes `blueprintVersion` and leaves `catalogItemVersion` as it was.
    CatalogVersionGoesStale,

    /// A sync with nothing to do is `COMPLETED`, not `SKIPPED`.
    SyncNeverSkips,
    /// A sync in which a file fails is `FAILED`, not `COMPLETED`.
    FileFailureFailsSync,
    /// A sync reads every `.yaml` and `.yml` file, and needs no `name:` or `version:` in it.
    SyncsAnyYaml,
    /// A new content source with `syncEnabled` starts a sync by itself.
    SyncsOnCreate,
}
