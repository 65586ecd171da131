//! `import`, `discover` and `import-blocks`.

use std::io::Write;
use std::path::Path;

use serde_json::json;

use super::arguments::Takeover;
use super::console::Console;
use super::{Load, Session, variables};
use crate::discover::{Discovery, Object};
use crate::render::Tone;
use crate::text::printable;
use crate::{Context, Result};

pub(super) async fn run(session: &Session, load: Load, what: Takeover) -> Result<()> {
    let console = session.console;
    let engine = variables::load(session, load, &session.common.variables)?.0;
    let engine = session.equip(engine).await?;
    match what {
        Takeover::Import { address, id } => {
            let imported = session.to_its_end(engine.import(&address, &id)).await;
            session.progress.clear();
            imported?;
            console.answer(format_args!(
                "\n{} The next plan shows where the object differs from its declaration.\n",
                console.paint(Tone::Added, "Import successful!")
            ))
        }
        Takeover::Discover { filter, json, out } => {
            let found = engine.discover(&filter).await?;
            console.report(found.warnings());
            list(found.objects(), json, console)?;
            match out {
                _ if found.objects().is_empty() => {
                    console.print("No unmanaged object was found.\n")
                }
                Some(path) => write(&found, &path, console)?,
                None => {}
            }
            Ok(())
        }
        Takeover::ImportBlocks => console.answer(engine.import_blocks().await?),
    }
}

fn list(objects: &[Object], json: bool, console: Console) -> Result<()> {
    if json {
        let entries = objects.iter().map(|object| {
            json!({
                "address": object.address().as_str(),
                "type": object.address().type_name(),
                "id": object.id(),
                "name": object.name(),
            })
        });
        return console.answer_json(&entries.collect());
    }
    let rows = objects.iter().map(|it| [it.address().as_str(), it.id(), it.name()].map(printable));
    let heading = (!objects.is_empty()).then(|| ["ADDRESS", "ID", "NAME"].map(printable));
    let rows: Vec<_> = heading.into_iter().chain(rows).collect();
    let [left, middle] = [0, 1]
        .map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or_default());
    let lines =
        rows.iter().map(|[address, id, name]| format!("{address:left$}  {id:middle$}  {name}\n"));
    console.answer(lines.collect::<String>())
}

/// An earlier file may have been edited, and may be all that declares its objects.
fn write(found: &Discovery, path: &Path, console: Console) -> Result<()> {
    let written = std::fs::File::create_new(path)
        .and_then(|mut file| file.write_all(found.rust().as_bytes()));
    written.context(format_args!("cannot create {}", path.display()))?;
    console.print(format_args!(
        "\nWrote {}. Add it to the program with `mod`, call its functions from the stack, and plan.\n",
        printable(&path.to_string_lossy())
    ));
    Ok(())
}
