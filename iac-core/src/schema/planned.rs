//! One field as a plan sees it.

/// One field as a plan sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Planned<T> {
    /// Not set: the platform decides, or there is none.
    Unset,
    /// Known only after apply.
    Unknown,
    /// Known now.
    Known(T),
}

impl<T> Planned<T> {
    /// The value, if it is known now.
    pub fn known(&self) -> Option<&T> {
        match self {
            Self::Known(value) => Some(value),
            Self::Unset | Self::Unknown => None,
        }
    }

    /// Whether it is known to be `value`, as in `vm.name.is("web")` or `vm.memory.is(GiB(4))`.
    pub fn is<U>(&self, value: U) -> bool
    where
        T: PartialEq<U>,
    {
        self.known().is_some_and(|known| *known == value)
    }

    /// Whether the field has no value.
    pub fn is_unset(&self) -> bool {
        matches!(self, Self::Unset)
    }

    /// Whether the value is known only after apply.
    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown)
    }
}
