//! The state that an offline plan would leave, had it been applied.

use super::{Plan, evaluate_output};
use crate::Result;
use crate::state::{Notes, Object, State, StoredOutput};

impl Plan {
    /// The plan has to be made with stand-ins, so that no value is unknown.
    pub(crate) fn pretended_state(&self) -> Result<State> {
        let mut state = State::clone(&self.state);
        let (vault, dependencies) = (&self.state.vault, self.graph.recorded_dependencies());
        state.objects.clear();
        for change in &self.resources {
            let Some(desired) = &change.desired else { continue };
            let Some(declared) = self.graph.nodes[desired.node].declared() else { continue };
            let triggers = self.outcomes.fingerprints(&declared.options.triggers, vault)?;
            let notes = Notes {
                managed: desired.managed.clone(),
                dependencies: dependencies[desired.node].clone(),
                prevent_destroy: declared.options.prevent_destroy,
                create_before_destroy: desired.create_before_destroy,
                revision: self.outcomes.revision(desired.node).unwrap_or_default().to_owned(),
                triggers: triggers.into_iter().flatten().collect(),
                kept: desired.after.kept(change.spec),
                ..Notes::default()
            };
            let attributes = vault.attributes(change.spec, &desired.after, change.address())?;
            let object = Object {
                provider: declared.provider.clone(),
                schema_version: declared.kind.info().schema_version,
                attributes,
                notes,
            };
            state.objects.insert(change.id.clone(), object);
        }
        state.outputs.clear();
        for (name, output) in &self.graph.outputs {
            let (value, _) = evaluate_output(name, output, &self.outcomes, &self.state)?;
            let stored = value.json().map(|json| StoredOutput::new(json.clone(), output.sensitive));
            state.outputs.extend(stored.map(|stored| (name.clone(), stored)));
        }
        state.serial += 1;
        Ok(state)
    }
}
