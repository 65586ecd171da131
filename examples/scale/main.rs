//! One `terraform_data` for each entry of a variable, to see how the engine copes with thousands.
//!
//! ```sh
//! cargo run --release --example scale -- plan -var 'vm_list={ web = { ip = "192.0.2.11" } }'
//! ```

use iac_core::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
struct Vars {
    vm_list: IndexMap<String, Machine>,
}

#[derive(Deserialize, Serialize)]
struct Machine {
    ip: String,
    #[serde(default = "default_ram")]
    ram: u32,
    #[serde(default = "default_cpus")]
    cpus: u32,
}

fn default_ram() -> u32 {
    4096
}

fn default_cpus() -> u32 {
    2
}

fn scale(s: &Scope, vars: &Vars) -> Result<()> {
    s.for_each("vm", &vars.vm_list, |_, machine| TerraformData::builder().input(machine));
    Ok(())
}

fn main() -> ExitCode {
    iac_core::cli::run(scale)
}

#[cfg(test)]
mod tests {
    use iac_core::{inputs::Variables, testing};
    use serde_json::json;

    use super::*;

    #[test]
    fn each_machine_has_its_entry_with_the_defaults() -> Result<()> {
        let list = r#"vm_list={ a = { ip = "192.0.2.1" }, b = { ip = "192.0.2.2", ram = 512 } }"#;
        let plan = testing::plan(scale, Variables::new().assignment(list).load()?.strict()?)?;
        let input = |name| plan.get::<TerraformData>(&format!("terraform_data.vm[{name:?}]"));
        assert_eq!(input("a")?.input, Known(json!({ "ip": "192.0.2.1", "ram": 4096, "cpus": 2 })));
        assert_eq!(input("b")?.input, Known(json!({ "ip": "192.0.2.2", "ram": 512, "cpus": 2 })));
        Ok(())
    }
}
