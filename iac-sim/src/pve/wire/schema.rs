//! Describes parameters, and the keys of property strings.

/// Groups of fields, so that endpoints and devices can share some.
pub type Fields = &'static [&'static [Field]];

/// Whether a text matches the whole of a regular expression, which is compiled once.
macro_rules! is_match {
    ($pattern:expr, $text:expr) => {{
        static REGEX: std::sync::LazyLock<regex_lite::Regex> = std::sync::LazyLock::new(|| {
            regex_lite::Regex::new(&format!("^(?:{})$", $pattern))
                .expect("the pattern is a constant")
        });
        REGEX.is_match($text)
    }};
}
pub(crate) use is_match;

/// A [`Kind`] from a regular expression, with the complaint of a named format if it is one.
macro_rules! pattern {
    ($pattern:expr) => {
        $crate::pve::wire::schema::Kind::Pattern(|text| {
            $crate::pve::wire::schema::is_match!($pattern, text)
        })
    };
    ($pattern:expr, $complaint:expr) => {
        $crate::pve::wire::schema::Kind::Format(
            |text| $crate::pve::wire::schema::is_match!($pattern, text),
            $complaint,
        )
    };
}
pub(crate) use pattern;

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Bool,
    Int(i64, i64),
    Number(f64, f64),
    Text,
    /// The choices, between spaces.
    OneOf(&'static str),
    Pattern(fn(&str) -> bool),
    /// A test and its complaint, in which `{}` stands for the value.
    Format(fn(&str) -> bool, &'static str),
    List(&'static Kind),
    /// Unlike a list's, its items may hold separators. They are kept with NULs between them.
    Array(&'static Kind),
    Properties(Fields),
}

pub const fn at_least(minimum: i64) -> Kind {
    Kind::Int(minimum, i64::MAX)
}

pub fn split_list(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| matches!(c, ',' | ';' | '\0') || c.is_whitespace())
        .filter(|item| !item.is_empty())
}

/// A parameter, or a key of a property string.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub name: &'static str,
    pub kind: Kind,
    /// In a property string, the key of a value that has none.
    pub is_default_key: bool,
    /// In a property string, another name for this key.
    pub alias: Option<&'static str>,
    pub(super) required: bool,
    /// If not zero, the field is really `name0` and so on.
    slots: u32,
    pub(super) longest: usize,
    pub(super) needs: Option<&'static str>,
}

pub const fn optional(name: &'static str, kind: Kind) -> Field {
    Field {
        name,
        kind,
        is_default_key: false,
        alias: None,
        required: false,
        slots: 0,
        longest: usize::MAX,
        needs: None,
    }
}

pub const fn required(name: &'static str, kind: Kind) -> Field {
    Field { required: true, ..optional(name, kind) }
}

pub const fn flag(name: &'static str) -> Field {
    optional(name, Kind::Bool)
}

impl Field {
    pub const fn default_key(self) -> Self {
        Self { is_default_key: true, ..self }
    }

    pub const fn alias(self, alias: &'static str) -> Self {
        Self { alias: Some(alias), ..self }
    }

    pub const fn slots(self, slots: u32) -> Self {
        Self { slots, ..self }
    }

    pub const fn longest(self, longest: usize) -> Self {
        Self { longest, ..self }
    }

    pub const fn needs(self, other: &'static str) -> Self {
        Self { needs: Some(other), ..self }
    }
}

/// `scsi` and 12 for `scsi12`.
pub fn split_slot(name: &str) -> Option<(&str, u32)> {
    let (stem, digits) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
    let index = digits.parse().ok()?;
    (digits == "0" || !digits.starts_with('0')).then_some((stem, index))
}

/// The name without its slot: `scsi` for `scsi3`.
pub fn family(name: &str) -> &str {
    split_slot(name).map_or(name, |(stem, _)| stem)
}

pub fn each(fields: Fields) -> impl Iterator<Item = &'static Field> {
    fields.iter().copied().flatten()
}

pub fn find(fields: Fields, name: &str) -> Option<&'static Field> {
    let slot = split_slot(name);
    each(fields).find(|field| match field.slots {
        0 => field.name == name,
        slots => slot.is_some_and(|(stem, index)| stem == field.name && index < slots),
    })
}
