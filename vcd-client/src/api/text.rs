//! Conversions to and from text, for the types that setters and input files take as text.

/// For a type with `FromStr` and `Display`.
macro_rules! as_text {
    ($($name:ident),*) => {$(
        impl iac_core::backend::FromText for $name {
            fn from_text(text: &str) -> iac_core::Result<Self> {
                Ok(text.parse()?)
            }
        }

        impl TryFrom<String> for $name {
            type Error = $crate::api::Error;

            fn try_from(text: String) -> $crate::api::Result<Self> {
                text.parse()
            }
        }

        impl From<$name> for String {
            fn from(value: $name) -> Self {
                value.to_string()
            }
        }
    )*};
}
pub(super) use as_text;

/// For an enum, by the words that serde writes. Any case is read.
macro_rules! as_words {
    ($name:ident, $what:literal: $($variant:ident)*) => {
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                // The match fails to compile if a variant is left out.
                match self {
                    $(Self::$variant)|* => serde::Serialize::serialize(self, f),
                }
            }
        }

        impl iac_core::backend::FromText for $name {
            fn from_text(text: &str) -> iac_core::Result<Self> {
                let all = [$(Self::$variant),*].map(|choice| (choice, choice.to_string()));
                let found = all.iter().find(|(_, word)| word.eq_ignore_ascii_case(text));
                found.map(|(choice, _)| *choice).ok_or_else(|| {
                    let words = all.iter().map(|(_, word)| word.as_str());
                    iac_core::Error::new(format!("{text:?} is not {}", $what))
                        .with_detail(iac_core::text::choices(text, words))
                })
            }
        }
    };
}
pub(crate) use as_words;

#[cfg(test)]
mod tests {
    use iac_core::backend::FromText;

    use crate::CustomizationMode;
    use crate::api::{DiskBus, NatType};

    #[test]
    fn a_choice_is_read_in_any_case_and_shown_as_it_is_stored() {
        assert_eq!(NatType::from_text("no_snat").unwrap(), NatType::NoSnat);
        assert_eq!(CustomizationMode::from_text("Once").unwrap(), CustomizationMode::Once);
        assert_eq!(NatType::NoSnat.to_string(), "NO_SNAT");
        assert_eq!(DiskBus::LsiLogicSas.to_string(), "lsi_logic_sas");
    }

    #[test]
    fn a_wrong_word_is_refused_with_the_nearest() {
        let refusal = NatType::from_text("REFLEXIV").unwrap_err().to_string();
        assert!(refusal.contains(r#""REFLEXIV" is not a type of NAT rule"#), "{refusal}");
        assert!(refusal.contains("REFLEXIVE"), "{refusal}");
    }
}
