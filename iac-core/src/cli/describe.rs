//! `validate`, `graph`, `inventory` and `providers schema`.

use std::process::ExitCode;
use std::sync::{Arc, OnceLock};

use super::arguments::Description;
use super::{Load, Session, variables, without_stack};
use crate::render::Tone;
use crate::{Diagnostic, Error, PlanOptions, Result, documents};

pub(super) async fn run(session: &Session, load: Load, what: Description) -> Result<()> {
    let console = session.console;
    match what {
        Description::Graph { mermaid, of_plan } => {
            let engine = variables::load(session, load, &session.common.variables)?.0;
            let plan = match of_plan {
                true => session.equip(engine).await?.plan_without_lock(&PlanOptions::new()).await?,
                false => engine.workspace(super::workspace::selected()?).outline()?,
            };
            console.report(plan.warnings());
            console.answer(if mermaid { plan.graph().mermaid() } else { plan.graph().dot() })
        }
        Description::Inventory { host, yaml } => {
            let engine = session.equip(variables::for_types(session, load)?).await?;
            let inventory = engine.inventory().await?;
            console.report(inventory.warnings());
            match host {
                Some(name) => console.answer_json(&inventory.host(&name)),
                None if yaml => console.answer(inventory.yaml()),
                None => console.answer_json(&inventory.list()),
            }
        }
        Description::Schemas => {
            // Ansible asks before every plan, and it is the plan that should report a bad variable.
            let engine = variables::for_types(session, load).unwrap_or_else(|_| without_stack());
            console.answer_line(&documents::schemas(&engine))
        }
    }
}

pub(super) fn validate(session: &Session, load: Load, json: bool) -> Result<ExitCode> {
    let console = session.console;
    let findings = findings(session, load).unwrap_or_else(Error::into_diagnostics);
    let is_valid = !findings.iter().any(Diagnostic::is_error);
    if json {
        console.answer_json(&documents::validation(&findings))?;
    } else {
        console.report(&findings);
        let (gap, end) = match findings.is_empty() {
            true => ("", "."),
            false => ("\n", ", but there were some validation warnings as shown above."),
        };
        if is_valid {
            let title = console.paint(Tone::Added, "Success!");
            console.answer(format_args!("{gap}{title} The configuration is valid{end}\n"))?;
        }
    }
    Ok(if is_valid { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Pipelines and Ansible validate without variables, so one that is unset is no error.
fn findings(session: &Session, load: Load) -> Result<Vec<Diagnostic>> {
    let unset = Arc::new(OnceLock::new());
    let asked = unset.clone();
    let sources = variables::sources(&session.common.variables).prompt(move |question| {
        Err(asked.get_or_init(|| question.name().to_owned()).as_str().into())
    });
    let loaded = load(sources);
    if let Some(name) = unset.get() {
        let summary = format!("the stack was not run, because the variable {name:?} has no value");
        let detail = "To check more than what the compiler has, give it with -var or -var-file.";
        return Ok(vec![Diagnostic::warning(summary).with_detail(detail)]);
    }
    let (engine, warnings) = loaded?;
    let checked = engine.workspace(super::workspace::selected()?).validate();
    Ok([warnings, checked.unwrap_or_else(Error::into_diagnostics)].concat())
}
