//! `output`, `show` and `state list`.

use std::io::IsTerminal;

use serde_json::Value as Json;

use super::Session;
use super::arguments::Inspection;
use super::console::Console;
use crate::address::Target;
use crate::text::{is_hidden, printable};
use crate::{Diagnostic, Error, Result, SavedPlan, State, render};

pub(super) async fn run(session: &Session, what: Inspection) -> Result<()> {
    let console = session.console;
    let state = async { session.state_engine().await?.state().await };
    let text = match what {
        Inspection::Output { name, json, raw } => {
            output(&state.await?, name.as_deref(), json, raw, console)?
        }
        Inspection::Show => match render::state(&state.await?, console.colour) {
            text if text.is_empty() => "The state is empty.\n".to_owned(),
            text => text,
        },
        Inspection::StateList(filters) => list(&state.await?, &filters)?,
        Inspection::ShowPlan(path) => {
            SavedPlan::open(path, session.encryption.as_ref())?.to_string()
        }
    };
    console.answer(text)
}

fn output(
    state: &State,
    name: Option<&str>,
    json: bool,
    raw: bool,
    console: Console,
) -> Result<String> {
    let Some(name) = name else {
        if json {
            let all = state.outputs().map(|output| Ok((output.name(), output.to_json()?)));
            return Ok(printable_json(&format!("{:#}\n", all.collect::<Result<Json>>()?)));
        }
        if state.outputs().next().is_none() {
            return Ok(console.warning(
                &Diagnostic::warning("state has no outputs").with_detail("Declare one, and apply."),
            ));
        }
        return Ok(render::outputs(state));
    };
    match state.output(name)?.value()? {
        value if json => Ok(printable_json(&format!("{value}\n"))),
        value if !raw => Ok(format!("{}\n", render::literal(&value))),
        Json::String(text) if std::io::stdout().is_terminal() => {
            Ok(text.split('\n').map(printable).collect::<Vec<_>>().join("\n"))
        }
        Json::String(text) => Ok(text),
        Json::Array(_) | Json::Object(_) => {
            Err(Error::new(format!("-raw cannot print {name}, which is a collection"))
                .with_detail("Use -json."))
        }
        scalar => Ok(scalar.to_string()),
    }
}

/// serde_json escapes only the controls that JSON forbids, and a terminal acts on more.
fn printable_json(json: &str) -> String {
    let mut shown = String::with_capacity(json.len());
    for c in json.chars() {
        if c != '\n' && is_hidden(c) {
            shown.push_str(&format!("\\u{:04x}", u32::from(c)));
        } else {
            shown.push(c);
        }
    }
    shown
}

fn list(state: &State, filters: &[String]) -> Result<String> {
    if state.serial() == 0 && state.addresses().is_empty() {
        return Err(Error::new("there is no state here")
            .with_detail("Apply first, or name its folder with -chdir."));
    }
    let filters: Vec<Target> =
        filters.iter().map(|filter| filter.parse()).collect::<Result<_>>()?;
    let mut addresses = state.addresses();
    if let Some(unmatched) =
        filters.iter().find(|filter| !addresses.iter().any(|address| filter.contains(address)))
    {
        return Err(format!("state has nothing at {}", unmatched.as_str()).into());
    }
    addresses.retain(|address| {
        filters.is_empty() || filters.iter().any(|filter| filter.contains(address))
    });
    Ok(addresses.iter().map(|address| format!("{}\n", printable(address.as_str()))).collect())
}
