//! Made-up values for what only a platform could tell, so that a test can pretend to apply.

use std::net::{Ipv4Addr, Ipv6Addr};

use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::data::{BlockSpec, Data, FieldSpec, flags};

/// `object` with a value in place of each unknown one. They differ as `seed` does, so that a
/// reference which now leads to another object reads as a change.
///
/// What the platform fills in inside a block stays empty, unless the stack refers to one of the
/// `wanted` blocks. Backends copy such values into later plans, and would refuse a made-up one.
pub(crate) fn with_stand_ins(spec: &BlockSpec, object: &Data, wanted: &[&str], seed: &str) -> Data {
    let wants_blocks =
        spec.fields.iter().any(|it| it.nested().is_some() && wanted.contains(&it.name));
    let (mut object, mut count) = (object.clone(), 0);
    object.zip_leaves(spec, &Data::Unset, &mut |field, leaf, _| {
        let Data::Unknown { secret } = *leaf else { return };
        let is_nested = !spec.fields.iter().any(|own| std::ptr::eq(own, field));
        count += 1;
        *leaf = match is_nested && field.has(flags::COMPUTED) && !wants_blocks {
            true => Data::Null,
            false => Data::leaf(stand_in(field, &format!("{seed} {count}")), secret),
        };
    });
    object
}

/// The first of the usual forms that the field's type takes.
fn stand_in(field: &FieldSpec, seed: &str) -> Json {
    let hash = Sha256::digest(seed);
    let bits = hash.iter().fold(0u128, |bits, byte| bits << 8 | u128::from(*byte));
    let uuid = Uuid::from_u128(bits);
    // Ranges that are reserved, and so are nobody's real address.
    let v4 = Ipv4Addr::from(0xf000_0000 | bits as u32 >> 5);
    let v6 = Ipv6Addr::from(0x2001_0db8 << 96 | bits >> 32);
    let number = 100 + (bits % 999_999_000) as u64;
    let single = [
        json!(uuid.to_string()),
        json!(v4),
        json!(v6),
        json!(format!("{v4}/24")),
        json!(format!("stand-in:import/{uuid}.qcow2")),
        json!(format!("https://{uuid}.invalid/")),
        json!(number),
        json!(number % 256),
        json!(false),
    ];
    let lists = single.clone().map(|item| json!([item]));
    let mut forms = single.into_iter().chain(lists).chain([json!([]), json!({})]);
    forms.find(|form| (field.setter.takes)(form)).unwrap_or_default()
}
