//! References to declared resources.

use std::fmt;
use std::sync::Arc;

use super::Attribute;
use super::attribute::{decode_optional, decode_required};
use crate::data::{BlockSpec, Data, Step};
use crate::value::{Handle, Payload, RawValue};
use crate::{Address, FieldPath, Key, Result, Value};

/// What declaring a resource or data source gives back, such as `VmRef`.
pub trait Reference: Clone + Send + Sync + 'static {
    #[doc(hidden)]
    fn from_raw(raw: RawRef) -> Self;

    #[doc(hidden)]
    fn raw(&self) -> &RawRef;

    /// The address of the resource referred to. Not `address`, which a field may be named.
    fn resource_address(&self) -> &Address {
        self.raw().handle.address()
    }
}

/// The untyped reference that a derived one wraps.
#[derive(Clone)]
pub struct RawRef {
    pub(crate) handle: Handle,
    spec: &'static BlockSpec,
    path: FieldPath,
}

#[allow(missing_docs)]
impl RawRef {
    pub(crate) fn new(handle: Handle, spec: &'static BlockSpec) -> Self {
        Self { handle, spec, path: FieldPath::default() }
    }

    pub fn required<T: Attribute>(&self, name: &'static str) -> Value<T> {
        Value::from_raw(self.leaf(name, |data| Ok(Arc::new(decode_required::<T>(data)?))))
    }

    pub fn optional<T: Attribute>(&self, name: &'static str) -> Value<Option<T>> {
        Value::from_raw(self.leaf(name, |data| Ok(Arc::new(decode_optional::<T>(data)?))))
    }

    pub fn block(&self, name: &'static str) -> Self {
        Self { path: self.path.join(Step::Field(name)), ..self.clone() }
    }

    pub fn member(&self, name: &'static str, key: Key) -> Self {
        Self { path: self.block(name).path.join(Step::Key(key)), ..self.clone() }
    }

    fn leaf(&self, name: &'static str, decode: fn(&Data) -> Result<Payload>) -> RawValue {
        self.handle.want(self.path.top_field().unwrap_or(name));
        let path = self.path.join(Step::Field(name));
        RawValue::attribute(self.handle.clone(), self.spec, path, decode)
    }
}

impl fmt::Debug for RawRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dot = if self.path.0.is_empty() { "" } else { "." };
        write!(f, "{}{dot}{}", self.handle.address(), self.path)
    }
}
