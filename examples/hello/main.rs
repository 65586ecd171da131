//! The smallest stack: one variable and one output.
//!
//! ```sh
//! cargo run --example hello -- apply -var greeting=Hello
//! ```

use iac_core::prelude::*;

#[derive(serde::Deserialize)]
#[serde(default)]
struct Vars {
    greeting: String,
}

impl Default for Vars {
    fn default() -> Self {
        Self { greeting: "Hello Terraform!".to_owned() }
    }
}

fn hello(s: &Scope, vars: &Vars) -> Result<()> {
    s.output("test", &vars.greeting);
    Ok(())
}

fn main() -> ExitCode {
    iac_core::cli::run(hello)
}
