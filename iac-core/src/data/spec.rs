//! What the derive records about a struct's fields.
#![allow(missing_docs)]

/// One bit for each `#[iac(..)]` attribute, plus what follows from the field's type.
pub mod flags {
    pub const REQUIRED: u32 = 1;
    pub const OUTPUT: u32 = 1 << 1;
    pub const COMPUTED: u32 = 1 << 2;
    pub const REPLACE: u32 = 1 << 3;
    pub const RESTART: u32 = 1 << 4;
    pub const CREATE_ONLY: u32 = 1 << 5;
    pub const WRITE_ONLY: u32 = 1 << 6;
    pub const SECRET: u32 = 1 << 7;
    pub const SENSITIVE: u32 = 1 << 8;
    pub const UNORDERED: u32 = 1 << 9;
    pub const KEY: u32 = 1 << 10;
    pub const IDENTITY: u32 = 1 << 11;
    pub const PARENT: u32 = 1 << 12;
    pub const KEPT: u32 = 1 << 13;
}

#[derive(Debug)]
pub struct BlockSpec {
    pub name: &'static str,
    /// Where the struct is defined, as `module_path!` gives it.
    pub module: &'static str,
    pub fields: &'static [FieldSpec],
}

#[derive(Debug)]
pub struct FieldSpec {
    pub name: &'static str,
    pub shape: Shape,
    pub flags: u32,
    pub unit: Option<&'static str>,
    /// The type of a leaf, as Terraform's schemas spell it.
    pub value_type: Option<fn() -> serde_json::Value>,
    pub setter: Setter,
}

/// What it takes to write a call of a field's setter.
#[derive(Debug)]
pub struct Setter {
    /// For a keyed list, that of the setter for one member.
    pub name: &'static str,
    pub type_id: fn() -> std::any::TypeId,
    /// Whether the field's type can be read from this.
    pub takes: fn(&serde_json::Value) -> bool,
    pub takes_text: bool,
    pub takes_texts: bool,
    /// Whether the reference to this field gives an `Option`.
    pub refers_to_option: bool,
}

#[derive(Debug)]
pub enum Shape {
    Leaf,
    Block(&'static BlockSpec),
    Members(&'static BlockSpec),
}

impl BlockSpec {
    pub(crate) fn field(&self, name: &str) -> Option<(usize, &'static FieldSpec)> {
        self.fields.iter().enumerate().find(|(_, field)| field.name == name)
    }

    pub const fn key_index(&self) -> Option<usize> {
        let mut index = 0;
        while index < self.fields.len() {
            if self.fields[index].has(flags::KEY) {
                return Some(index);
            }
            index += 1;
        }
        None
    }
}

impl FieldSpec {
    /// Whether any of `flags` is set.
    pub(crate) const fn has(&self, flags: u32) -> bool {
        self.flags & flags != 0
    }

    pub(crate) fn nested(&self) -> Option<&'static BlockSpec> {
        match self.shape {
            Shape::Leaf => None,
            Shape::Block(spec) | Shape::Members(spec) => Some(spec),
        }
    }

    pub(crate) fn takes_secrets(&self) -> bool {
        self.has(flags::SECRET | flags::SENSITIVE)
    }
}
