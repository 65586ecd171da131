//! A blueprint's YAML, kept as written and compared by meaning.

use std::fmt::Write;
use std::io::Read;
use std::path::Path;

use iac_core::backend::FromText;
use iac_core::{Context, Diagnostic, Error, Location, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use sha2::{Digest, Sha256};

use super::InputSchema;
use crate::api::Inputs;

const MOST_BYTES: usize = 4 << 20;

/// The YAML of a blueprint, as vRA reads it: `${input.x}` needs no escaping.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Content(String);

impl Content {
    /// Reads a file of up to 4 MiB, in UTF-8 or, with a byte-order mark, UTF-16.
    ///
    /// # Errors
    ///
    /// If it cannot be read or is not a blueprint. The error names the file and the line.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let (path, mut bytes) = (path.as_ref(), Vec::new());
        let name = path.display().to_string();
        std::fs::File::open(path)
            .and_then(|file| file.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes))
            .context(format!("cannot read the blueprint {name}"))?;
        let content = decode(&bytes).and_then(|text| Self::checked(&text));
        content.map_err(|Flaw { line, problem }| {
            let place = line.into_iter().fold(Location::new(&name), Location::with_line);
            let at = line.map(|line| format!(", line {line}")).unwrap_or_default();
            Diagnostic::error(format!("{name}{at}: {problem}")).with_location(place).into()
        })
    }

    /// The YAML.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether both say the same, whatever their comments, quoting, layout and order of keys.
    pub fn means_the_same_as(&self, other: &Self) -> bool {
        self == other || self.canonical().is_some_and(|ours| other.canonical() == Some(ours))
    }

    /// Twelve hexadecimal digits that change when the meaning does, to name a version by.
    pub fn fingerprint(&self) -> String {
        hex::encode(&Sha256::digest(self.canonical().unwrap_or_else(|| self.0.clone()))[..6])
    }

    /// Checks `inputs` against those that the blueprint declares, as a plan does.
    ///
    /// # Errors
    ///
    /// With each input that is unknown or not allowed, or is left out and has no default.
    pub fn check_inputs(&self, inputs: &impl Serialize) -> Result<()> {
        let (inputs, schema) = (Inputs::of(inputs)?, self.input_schema()?);
        let refused = inputs.iter().flat_map(|(name, value)| schema.problems(name, Some(value)));
        let missing = schema.missing(|name| inputs.get(name).is_some());
        Error::check(refused.chain(missing).collect())
    }

    pub(crate) fn input_schema(&self) -> Result<InputSchema> {
        Ok(InputSchema::of_blueprint(&self.parse()?["inputs"]))
    }

    /// What a server holds, which need not be valid.
    pub(crate) fn unchecked(text: String) -> Self {
        Self(text)
    }

    /// `known` if the server's `text` says the same, so that its layout is not taken for drift.
    pub(crate) fn observed(text: String, known: &Self) -> Self {
        let found = Self(text);
        if found.means_the_same_as(known) { known.clone() } else { found }
    }

    fn checked(text: &str) -> Result<Self, Flaw> {
        let content = Self(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
        check_outline(&content.parse()?).map_err(Flaw::anywhere)?;
        Ok(content)
    }

    fn parse(&self) -> Result<Json, Flaw> {
        if self.0.len() > MOST_BYTES {
            return Err(Flaw::too_large());
        }
        // A snippet would quote the neighbouring lines, which may hold a password.
        let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
        serde_saphyr::from_str_with_options(&self.0, options).map_err(|cause| Flaw {
            line: cause.location().and_then(|place| place.line().try_into().ok()),
            problem: format!("the blueprint is not valid YAML: {cause}"),
        })
    }

    fn canonical(&self) -> Option<String> {
        let mut text = String::new();
        write_canonical(&self.parse().ok()?, &mut text).ok()?;
        Some(text)
    }
}

impl FromText for Content {
    fn from_text(text: &str) -> Result<Self> {
        Ok(Self::checked(text)?)
    }
}

struct Flaw {
    line: Option<usize>,
    problem: String,
}

impl Flaw {
    fn anywhere(problem: impl Into<String>) -> Self {
        Self { line: None, problem: problem.into() }
    }

    fn too_large() -> Self {
        Self::anywhere("the blueprint is over 4 MiB")
    }
}

impl From<Flaw> for Error {
    fn from(flaw: Flaw) -> Self {
        flaw.problem.into()
    }
}

fn decode(bytes: &[u8]) -> Result<String, Flaw> {
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        let (pairs, odd) = rest.as_chunks();
        let units: Vec<u16> = pairs.iter().copied().map(unit).collect();
        let text = String::from_utf16(&units).ok().filter(|_| odd.is_empty());
        text.ok_or_else(|| Flaw::anywhere("the file starts as UTF-16, but is damaged"))
    };
    match bytes {
        _ if bytes.len() > MOST_BYTES => Err(Flaw::too_large()),
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        _ => str::from_utf8(bytes).map(str::to_owned).map_err(|cause| Flaw {
            line: Some(bytes[..cause.valid_up_to()].split(|byte| *byte == b'\n').count()),
            problem: "the text is not UTF-8; save the file in that encoding".to_owned(),
        }),
    }
}

/// The little that every blueprint has. The rest is for the server to judge.
fn check_outline(blueprint: &Json) -> Result<(), String> {
    if !blueprint.is_object() {
        return Err("a blueprint is a YAML map with `formatVersion`, `inputs` and `resources`; \
                    to read a file, use `Content::from_file`"
            .to_owned());
    }
    for section in ["inputs", "resources"] {
        let entries = match &blueprint[section] {
            Json::Null => continue,
            entries => entries.as_object().ok_or(format!("`{section}` must be a map by name"))?,
        };
        for (name, entry) in entries {
            if !entry.is_object() {
                return Err(format!("{section}.{name} must be a map; check its indentation"));
            }
            if section == "resources" && !entry["type"].is_string() {
                return Err(format!("resources.{name} needs a `type`, such as Cloud.Machine"));
            }
        }
    }
    Ok(())
}

/// Versions are named after this text, so it must never change.
fn write_canonical(json: &Json, text: &mut String) -> std::fmt::Result {
    match json {
        Json::Object(entries) => {
            let mut entries = Vec::from_iter(entries);
            entries.sort_by_key(|(key, _)| *key);
            text.push('{');
            for (key, value) in entries {
                write!(text, "{}:", Json::from(key.as_str()))?;
                write_canonical(value, text)?;
            }
            text.write_str("},")
        }
        Json::Array(items) => {
            text.push('[');
            items.iter().try_for_each(|item| write_canonical(item, text))?;
            text.write_str("],")
        }
        // Written so, 30.0 is 30.
        Json::Number(number) if number.is_f64() => {
            write!(text, "{},", number.as_f64().unwrap_or_default())
        }
        scalar => write!(text, "{scalar},"),
    }
}
