//! A command's variables, and those that travel in a saved plan.

use std::io::IsTerminal;
use std::sync::{Arc, Mutex};

use super::{Load, Session};
use crate::inputs::Variables;
use crate::plan::Input;
use crate::render::Tone;
use crate::sync::lock;
use crate::{Engine, Error, Result, SavedPlan};

/// The environment, this folder's files, and then `inputs`.
pub(super) fn sources(inputs: &[Input]) -> Variables {
    let automatic = Variables::new().environment(std::env::vars_os()).directory(".");
    inputs.iter().fold(automatic, |variables, input| match input {
        Input::Var(text) => variables.assignment(text),
        Input::VarFile(path) => variables.file(path),
    })
}

/// An engine that is good only for learning the stack's types. Ansible asks for what needs them
/// without passing any variable.
pub(super) fn for_types(session: &Session, load: Load) -> Result<Engine> {
    Ok(load(sources(&session.common.variables).with_stand_ins())?.0)
}

/// The engine for the stack, and `inputs` together with what was answered at a prompt.
pub(super) fn load(
    session: &Session,
    load: Load,
    inputs: &[Input],
) -> Result<(Engine, Vec<Input>)> {
    let (mut variables, console) = (sources(inputs), session.console);
    let all = Arc::new(Mutex::new(inputs.to_vec()));
    if session.common.may_ask && std::io::stdin().is_terminal() {
        let all = all.clone();
        variables = variables.prompt(move |question| {
            let title = console.paint(Tone::Strong, format_args!("var.{}", question.name()));
            let answer = console.ask(&title, question.is_secret())?;
            lock(&all).push(Input::Var(format!("{}={answer}", question.name())));
            Ok(answer)
        });
    }
    let (engine, warnings) = load(variables)?;
    console.report(&warnings);
    if !warnings.is_empty() {
        console.print("\n");
    }
    Ok((engine, std::mem::take(&mut lock(&all))))
}

/// The inputs of `saved`. Its apply may repeat them, and may add none.
pub(super) fn of_saved<'a>(saved: &'a SavedPlan, given: &[Input]) -> Result<&'a [Input]> {
    let name = match given.iter().find(|input| !saved.inputs().contains(input)) {
        None => return Ok(saved.inputs()),
        // Text that is not `name=value` may be a secret without its name.
        Some(Input::Var(text)) => format!("-var {}", text.split_once('=').unwrap_or_default().0),
        Some(Input::VarFile(path)) => format!("-var-file {}", path.display()),
    };
    Err(Error::new(format!("{name} is not what the plan was made with"))
        .with_detail("A saved plan brings its own variables. Leave it out, or plan again."))
}
