//! What is measured.

mod build;
mod engine;
mod platforms;
mod s3;

use iac_core::Result;

use crate::Settings;

type Workload = fn(&Settings) -> Result<()>;

pub const WORKLOADS: [(&str, Workload); 10] = [
    ("engine-1k", |settings| engine::against_peers(settings, 1_000)),
    ("engine-10k", |settings| engine::against_peers(settings, 10_000)),
    ("engine-100k", engine::growth),
    ("proxmox-plan", platforms::proxmox_plan),
    ("proxmox-create", platforms::proxmox_create),
    ("vcd-plan", platforms::vcd_plan),
    ("vcd-create", platforms::vcd_create),
    ("vra-plan", platforms::vra_plan),
    ("s3", s3::bytes_written),
    ("build", build::edit_and_plan),
];

/// Terraform's default, and ours.
const PARALLELISM: usize = 10;
