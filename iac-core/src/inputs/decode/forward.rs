//! A shorthand for the many methods of a `Deserializer` that do the same.

macro_rules! same_as {
    ($target:ident: $($method:ident($($unused:ty),*)),*) => {$(
        fn $method<V: Visitor<'de>>(self, $(_: $unused,)* visitor: V) -> Result<V::Value, Fault> {
            self.$target(visitor)
        }
    )*};
}
pub(super) use same_as;
