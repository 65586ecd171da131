//! What is taken as declared about an object that the engine did not create.

use crate::data::{BlockSpec, Data, FieldSpec, Shape, flags, is_digest};

/// An object as an import or an adoption found it.
#[derive(Clone)]
pub(crate) struct Trust {
    pub found: Data,
    /// Whether it comes from Terraform's state, which knows the secrets that were sent.
    pub knows_secrets: bool,
}

impl Trust {
    /// The object, with the `declared` values in the fields that its platform does not report.
    pub(crate) fn completed(&self, spec: &BlockSpec, declared: &Data) -> Data {
        let mut object = self.found.clone();
        self.fill(spec, &mut object, declared);
        object
    }

    fn fill(&self, spec: &BlockSpec, object: &mut Data, declared: &Data) {
        let Data::Block(fields) = object else { return };
        for (index, (field, found)) in spec.fields.iter().zip(fields).enumerate() {
            let declared = declared.field(index);
            match (&field.shape, found) {
                _ if field.has(flags::OUTPUT) || declared.is_absent() => {}
                (Shape::Leaf, found) if self.takes(field, found, declared) => {
                    *found = declared.clone();
                }
                (Shape::Block(spec), found) if found.is_absent() => {
                    let is_taken = is_unreported(spec) && !declared.has_unknowns();
                    *found = if is_taken { declared } else { &*found }.clone();
                }
                (Shape::Block(spec), found) => self.fill(spec, found, declared),
                (Shape::Members(spec), Data::Members(members)) => {
                    for declared in declared.members() {
                        let key = declared.key(spec);
                        match members.iter_mut().find(|member| member.key(spec) == key) {
                            Some(member) => self.fill(spec, member, declared),
                            None if is_unreported(spec) && !declared.has_unknowns() => {
                                members.push(declared.clone());
                            }
                            None => {}
                        }
                    }
                }
                _ => {}
            }
        }
    }

    fn takes(&self, field: &FieldSpec, found: &Data, declared: &Data) -> bool {
        let has_value = !found.is_blank() && found.json().is_some_and(|json| !is_digest(json));
        if declared.has_unknowns() {
            false
        } else if field.has(flags::WRITE_ONLY) {
            !(self.knows_secrets && has_value && declared.is_secret())
        } else {
            field.has(flags::SECRET) && !has_value
        }
    }
}

/// Whether the platform cannot even say that such a block exists.
fn is_unreported(spec: &BlockSpec) -> bool {
    spec.fields.iter().any(|field| field.has(flags::WRITE_ONLY))
        && spec.fields.iter().all(|field| field.has(flags::WRITE_ONLY | flags::KEY))
}
