//! Resources that need no platform.

mod ansible;
mod random;
mod terraform_data;

pub use ansible::{
    AnsibleGroup, AnsibleGroupBuilder, AnsibleGroupPlan, AnsibleGroupRef, AnsibleHost,
    AnsibleHostBuilder, AnsibleHostPlan, AnsibleHostRef,
};
pub use random::*;
pub use terraform_data::{
    TerraformData, TerraformDataBuilder, TerraformDataPlan, TerraformDataRef,
};

use crate::Result;
use crate::backend::{Provider, Types, async_trait};

/// The provider of the built-in resources. Every stack has it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Builtin;

#[async_trait]
impl Provider for Builtin {
    const NAME: &'static str = "builtin";
    const STATE_ONLY: bool = true;
    type Connection = ();

    async fn connect(&self) -> Result<()> {
        Ok(())
    }

    fn register(types: &mut Types<Self>) {
        types.add::<TerraformData>();
        random::register(types);
        ansible::register(types);
    }
}
