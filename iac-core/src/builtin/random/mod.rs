//! Ports of Terraform's `random` provider: values that are drawn once, and then kept in state.

mod alphabet;
mod id;
mod integer;
mod pet;
mod text;
mod uuid;

pub use self::id::{RandomId, RandomIdBuilder, RandomIdPlan, RandomIdRef};
pub use self::integer::{RandomInteger, RandomIntegerBuilder, RandomIntegerPlan, RandomIntegerRef};
pub use self::pet::{RandomPet, RandomPetBuilder, RandomPetPlan, RandomPetRef};
pub use self::text::{
    RandomPassword, RandomPasswordBuilder, RandomPasswordPlan, RandomPasswordRef, RandomString,
    RandomStringBuilder, RandomStringPlan, RandomStringRef,
};
pub use self::uuid::{RandomUuid, RandomUuidBuilder, RandomUuidPlan, RandomUuidRef};
use super::Builtin;
use crate::backend::{Resource, TerraformEntry, Types};
use crate::data::from_json;
use crate::{Context, Error, Result};

const SOURCE: Option<&str> = Some("hashicorp/random");

pub(super) fn register(types: &mut Types<Builtin>) {
    types.add::<RandomId>().add::<RandomInteger>().add::<RandomPassword>();
    types.add::<RandomPet>().add::<RandomString>().add::<RandomUuid>();
}

fn fill(bytes: &mut [u8]) -> Result<()> {
    getrandom::fill(bytes).map_err(|cause| format!("cannot get random bytes: {cause}").into())
}

/// A number from 0 to `last`, each as likely as any other.
fn up_to(last: u64) -> Result<u64> {
    let mask = u64::MAX.checked_shr(last.leading_zeros()).unwrap_or(0);
    loop {
        let mut bytes = [0; 8];
        fill(&mut bytes)?;
        let drawn = u64::from_ne_bytes(bytes) & mask;
        if drawn <= last {
            return Ok(drawn);
        }
    }
}

fn one_of<T: Copy>(choices: &[T]) -> Result<T> {
    let last = choices.len().checked_sub(1).context("there is nothing to choose from")?;
    Ok(choices[usize::try_from(up_to(last.try_into()?)?)?])
}

/// Our attributes have Terraform's names. An entry is of no use without the one that was `drawn`.
fn adopted<R: Resource>(entry: TerraformEntry<'_>, drawn: &str) -> Result<Option<R>> {
    entry.text(drawn)?;
    let decoded = R::decode(&from_json(R::SPEC, entry.attributes())?);
    let remedy = "Apply once with version 3.4 or later of the random provider.";
    decoded.map(Some).map_err(|error| error.with_detail(remedy))
}

fn malformed<R: Resource>(id: &str) -> Error {
    Error::new(format!("{id:?} is not the id of a {}", R::TYPE_NAME))
        .with_detail(format!("Write {}.", R::IMPORT_FORMS.join(" or ")))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    #[test]
    fn a_draw_reaches_both_ends_and_no_further() {
        for last in [0, 1, 4] {
            let drawn: BTreeSet<u64> = (0..500).map(|_| super::up_to(last).unwrap()).collect();
            assert!(drawn.into_iter().eq(0..=last));
        }
    }
}
