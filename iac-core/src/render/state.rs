//! State and outputs, as `show` and `output` print them.

use serde_json::Value as Json;

use super::page::{Page, Tone};
use super::values::{Shown, label, write_entries, write_value};
use crate::text::printable;
use crate::{Address, State};

pub(crate) fn state(state: &State, colour: bool) -> String {
    let mut text = instances(state, colour, |_| true);
    if !state.outputs.is_empty() {
        text.push_str(&format!("Outputs:\n\n{}\n", outputs(state).trim_end()));
    }
    text
}

pub(crate) fn instances(state: &State, colour: bool, wanted: impl Fn(&Address) -> bool) -> String {
    let mut page = Page::new(colour);
    for (id, object) in state.objects.iter().filter(|(id, _)| wanted(&id.address)) {
        let notes = &object.notes;
        let marks = [
            (notes.tainted, " (tainted)"),
            (
                notes.intent.is_some() || notes.unfinished,
                " (interrupted; the next apply carries on)",
            ),
            (notes.prevent_destroy, " (prevent_destroy)"),
        ];
        let marks: String =
            marks.iter().filter(|(holds, _)| *holds).map(|(_, mark)| *mark).collect();
        page.toned(Tone::Strong, format_args!("# {id}:{marks}"));
        page.line(format_args!(
            "resource \"{}\" \"{}\" {{",
            id.address.type_name(),
            id.address.name()
        ));
        if let Shown::Map(entries) = Shown::of_json(&without_nulls(&object.attributes.to_json())) {
            write_entries(&mut page, 4, "", &entries);
        }
        page.line("}\n");
    }
    // Their attributes are not shown, because other tools keep secrets there in clear.
    for entry in &state.foreign {
        for (address, _) in entry.instances.iter().filter(|(address, _)| wanted(address)) {
            page.line(printable(&format!("# {address}: belongs to {}", entry.provider)));
            page.line("");
        }
    }
    page.finish()
}

pub(crate) fn outputs(state: &State) -> String {
    let mut page = Page::new(false);
    for (name, output) in &state.outputs {
        let shown = if output.sensitive {
            Shown::Word("<sensitive>".to_owned())
        } else {
            Shown::of_json(&output.value)
        };
        write_value(&mut page, 0, "", &label(&printable(name), 0), &shown, "");
    }
    page.finish()
}

fn without_nulls(json: &Json) -> Json {
    match json {
        Json::Array(items) => items.iter().map(without_nulls).collect(),
        Json::Object(entries) => {
            let set = entries.iter().filter(|(_, value)| !value.is_null());
            set.map(|(key, value)| (key.as_str(), without_nulls(value))).collect()
        }
        other => other.clone(),
    }
}
