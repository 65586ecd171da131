//! One reader for each file format, all giving a [`Node`].

pub(crate) mod json;
#[cfg(feature = "csv")]
pub(super) mod table;
#[cfg(feature = "toml")]
mod toml;
#[cfg(feature = "yaml")]
pub(crate) mod yaml;

use std::path::Path;

use encoding_rs::Encoding;

use super::node::{Flaw, Node, Place};
use super::report::{Origin, Report};
use super::{encoding, hcl};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Json,
    /// JSON under Terraform's rules for variables.
    TerraformJson,
    Tfvars,
    /// HCL that may have blocks.
    #[cfg(feature = "cli")]
    Blocks,
    Toml,
    Yaml,
}

impl Format {
    pub(super) fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        match name.rsplit_once('.')? {
            (stem, "json") if stem.ends_with(".tfvars") => Some(Self::TerraformJson),
            (_, "json") => Some(Self::Json),
            (_, "tfvars") => Some(Self::Tfvars),
            (_, "toml") => Some(Self::Toml),
            (_, "yaml" | "yml") => Some(Self::Yaml),
            _ => None,
        }
    }

    /// The file's contents, or `None` once `report` says why not.
    pub(super) fn read(
        self,
        path: &Path,
        code_page: Option<&'static Encoding>,
        report: &mut Report,
    ) -> Option<Node> {
        let source = report.add_source(path.display(), Origin::File);
        encoding::read_text(path, code_page, source, report)
            .and_then(|text| self.parse(&text, source, report).map_err(|flaw| pasted(flaw, &text)))
            .map_err(|flaw| report.add_flaw(flaw))
            .ok()
    }

    fn parse(self, text: &str, source: Place, report: &mut Report) -> Result<Node, Flaw> {
        #[cfg(not(all(feature = "toml", feature = "yaml")))]
        let lacking =
            |name| source.flaw(format!("this file needs the `{name}` feature of iac-core"));
        match self {
            Self::Json => json::parse(text, json::Scalars::AsTyped, source, report),
            Self::TerraformJson => json::variables(text, source, report),
            Self::Tfvars => hcl::tfvars(text, source, report),
            #[cfg(feature = "cli")]
            Self::Blocks => hcl::with_blocks(text, source),
            #[cfg(feature = "toml")]
            Self::Toml => toml::parse(text, source),
            #[cfg(not(feature = "toml"))]
            Self::Toml => Err(lacking("toml")),
            #[cfg(feature = "yaml")]
            Self::Yaml => yaml::parse(text, source, report),
            #[cfg(not(feature = "yaml"))]
            Self::Yaml => Err(lacking("yaml")),
        }
    }
}

/// Parsers seldom name what came along from a web page or a chat.
fn pasted(flaw: Flaw, text: &str) -> Flaw {
    let line = text.lines().nth((flaw.at.line as usize).saturating_sub(1)).unwrap_or_default();
    let unquoted = line.split(['"', '\'', '#']).next().unwrap_or_default();
    if line.starts_with("```") {
        flaw.at.flaw("this line is a Markdown fence; remove it")
    } else if unquoted.contains('\u{a0}') && !flaw.message.contains("non-breaking") {
        flaw.at.flaw(format!("{}; the line has a non-breaking space", flaw.message))
    } else {
        flaw
    }
}
