//! Our side of each workload. `BENCH_STACK` chooses the stack, and `compare/peers` has its HCL.

mod engine;
mod platforms;

use iac_core::cli::run;
use iac_core::prelude::*;

fn main() -> ExitCode {
    match std::env::var("BENCH_STACK").unwrap_or_default().as_str() {
        "flat" => run(engine::flat),
        "pairs" => run(engine::pairs),
        "chain" => run(engine::chain),
        "proxmox" => run(platforms::proxmox),
        "vcd" => run(platforms::cloud_director),
        "vra" => run(platforms::vra),
        other => {
            eprintln!("BENCH_STACK names no stack: {other:?}");
            ExitCode::FAILURE
        }
    }
}
