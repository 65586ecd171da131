//! `check`.

use std::process::ExitCode;

use super::{Load, Session, variables};
use crate::check::Report;
use crate::{Error, Result, documents};

pub(super) async fn run(session: &Session, load: Load, json: bool) -> Result<ExitCode> {
    let report = checked(session, load).await;
    session.progress.clear();
    let report = if json { report.unwrap_or_else(unstarted) } else { report? };
    match json {
        true => session.console.answer_json(&documents::check(&report))?,
        false => session.console.answer(&report)?,
    }
    Ok(if report.passed() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

async fn checked(session: &Session, load: Load) -> Result<Report> {
    let engine = variables::load(session, load, &session.common.variables)?.0;
    Ok(session.equip(engine).await?.check().await)
}

/// Whoever parses the output gets a document even for a bad variable.
fn unstarted(error: Error) -> Report {
    let diagnostics = error.into_diagnostics();
    Report { platforms: Vec::new(), unreadable_replies: Vec::new(), diagnostics }
}
