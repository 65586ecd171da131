//! `output`, `show`, and the `state` commands that only read.

use std::io::IsTerminal;
use std::path::Path;

use serde_json::Value as Json;

use super::Session;
use super::arguments::Inspection;
use super::backend::StateFile;
use super::console::{Console, printable_json};
use crate::render::Page;
use crate::text::printable;
use crate::{Diagnostic, Error, Result, SavedPlan, State, documents, render};

pub(super) async fn run(session: &Session, what: Inspection) -> Result<()> {
    let console = session.console;
    let state = async { session.state_engine().await?.state().await };
    match what {
        Inspection::Output { name, json, raw } => {
            console.answer(output(&state.await?, name.as_deref(), json, raw, console)?)
        }
        Inspection::Show { file: Some(path), json, markdown } => {
            show_file(session, &path, json, markdown).await
        }
        Inspection::Show { json, .. } => show_state(&state.await?, json, console),
        Inspection::List { addresses, id } => {
            console.answer(list(&state.await?, &addresses, id.as_deref())?)
        }
        Inspection::Instance(address) => {
            let state = state.await?;
            let address = state.instance(&address)?;
            let text = render::instances(&state, console.colour, |other| *other == address);
            console.answer(format_args!("{}\n", text.trim_end()))
        }
        Inspection::Pull => {
            let (file, lacks_outputs) =
                session.state_engine().await?.pull().await?.unwrap_or_default();
            if lacks_outputs {
                let warning = Diagnostic::warning("the sensitive outputs are left out")
                    .with_detail("If this copy is pushed, the next apply works them out again.");
                console.report(&[warning]);
            }
            console.answer(printable_json(&file))
        }
    }
}

async fn show_file(session: &Session, path: &Path, json: bool, markdown: bool) -> Result<()> {
    let console = session.console;
    if !markdown && !SavedPlan::is_at(path)? {
        let engine = session.with_settings(super::without_stack()).store(StateFile::new(path));
        return show_state(&engine.state().await?, json, console);
    }
    let saved = SavedPlan::open(path, session.encryption.as_ref())?;
    if json {
        console.answer_line(&documents::saved_plan(&saved)?)
    } else if markdown {
        console.answer(saved.to_markdown())
    } else {
        console.answer(saved)
    }
}

fn show_state(state: &State, json: bool, console: Console) -> Result<()> {
    if json {
        return console.answer_line(&documents::state(state));
    }
    let text = render::state(state, console.colour);
    console.answer(if text.is_empty() { "The state is empty.\n" } else { &text })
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
            // Terraform prints this in place of the outputs.
            let mut page = Page::new(console.colour);
            page.warning(
                &Diagnostic::warning("state has no outputs").with_detail("Declare one, and apply."),
            );
            return Ok(page.finish());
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

fn list(state: &State, filters: &[String], id: Option<&str>) -> Result<String> {
    if state.serial() == 0 && state.addresses().is_empty() {
        return Err(Error::new("there is no state here")
            .with_detail("Apply first, or name its folder with -chdir."));
    }
    let mut addresses = Vec::new();
    for filter in filters {
        addresses.extend(state.addresses_in(&filter.parse()?)?);
    }
    if filters.is_empty() {
        addresses.extend(state.addresses().into_iter().cloned());
    }
    addresses.sort();
    addresses.dedup();
    if let Some(id) = id {
        addresses.retain(|address| match state.attributes(address).map(|all| all["id"].clone()) {
            Some(Json::Number(number)) => number.to_string() == id,
            found => found.is_some_and(|found| found == id),
        });
    }
    Ok(addresses.iter().map(|address| format!("{}\n", printable(address.as_str()))).collect())
}
