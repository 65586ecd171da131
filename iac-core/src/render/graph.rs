//! Dependencies as DOT and Mermaid.

use std::collections::{BTreeMap, BTreeSet};

use super::page::Page;
use crate::address::quoted;
use crate::{Engine, Plan, Result};

/// What depends on what. All instances of a resource, or of a module, are drawn as one.
///
/// ```
/// use iac_core::{Engine, prelude::*};
///
/// fn stack(s: &Scope, _: &()) -> Result<()> {
///     let suffix = s.resource("suffix", RandomId::builder().byte_length(4));
///     s.resource("name", TerraformData::builder().input(suffix.hex()));
///     Ok(())
/// }
///
/// let dot = Engine::new(stack, ()).graph()?.dot();
/// assert!(dot.contains(r#""terraform_data.name" -> "random_id.suffix";"#));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct DependencyGraph {
    /// The addresses in each module. The root's name is empty.
    modules: BTreeMap<String, BTreeSet<String>>,
    /// From what depends to what it depends on.
    edges: BTreeSet<(String, String)>,
}

impl Engine {
    /// The graph of what the stack declares, without credentials or state. It ends at the first
    /// [`known`](crate::Scope::known) that needs a platform. [`Plan::graph`] has the rest too.
    pub fn graph(&self) -> Result<DependencyGraph> {
        Ok(self.outline()?.graph())
    }
}

impl Plan {
    /// The graph of what the stack declared for this plan.
    pub fn graph(&self) -> DependencyGraph {
        let nodes = &self.graph.nodes;
        let names: Vec<String> = nodes.iter().map(|node| node.address().without_keys()).collect();
        let mut graph = DependencyGraph { modules: BTreeMap::new(), edges: BTreeSet::new() };
        for (node, name) in nodes.iter().zip(&names) {
            let own_parts = if node.address().is_data() { 3 } else { 2 };
            let module = name.rsplitn(own_parts + 1, '.').nth(own_parts).unwrap_or_default();
            graph.modules.entry(module.to_owned()).or_default().insert(name.clone());
            let others = node.after.iter().map(|index| &names[*index]).filter(|to| *to != name);
            graph.edges.extend(others.map(|to| (name.clone(), to.clone())));
        }
        graph
    }
}

impl DependencyGraph {
    /// For Graphviz, as `terraform graph` writes it.
    pub fn dot(&self) -> String {
        let mut page = Page::new(false);
        page.line("digraph G {\n  rankdir = \"RL\";");
        page.line("  node [shape = rect, fontname = \"sans-serif\"];");
        for (module, names) in &self.modules {
            let indent = if module.is_empty() { "  " } else { "    " };
            if !module.is_empty() {
                page.line(format_args!("  subgraph {} {{", quoted(&format!("cluster_{module}"))));
                page.line(format_args!("    label = {};", quoted(module)));
                page.line("    fontname = \"sans-serif\";");
            }
            for name in names {
                let label = quoted(within(module, name));
                page.line(format_args!("{indent}{} [label={label}];", quoted(name)));
            }
            if !module.is_empty() {
                page.line("  }");
            }
        }
        for (from, to) in &self.edges {
            page.line(format_args!("  {} -> {};", quoted(from), quoted(to)));
        }
        page.line("}");
        page.finish()
    }

    /// A Mermaid flowchart, which GitLab and GitHub draw in a `mermaid` code block.
    pub fn mermaid(&self) -> String {
        // Nodes get numbers, since Mermaid reads dashes and words such as `end` in an id as syntax.
        let numbers: BTreeMap<&String, usize> = self.modules.values().flatten().zip(0..).collect();
        let mut page = Page::new(false);
        page.line("flowchart RL");
        for (index, (module, names)) in self.modules.iter().enumerate() {
            let indent = if module.is_empty() { "  " } else { "    " };
            if !module.is_empty() {
                page.line(format_args!("  subgraph m{index}[\"{module}\"]"));
            }
            for name in names {
                page.line(format_args!("{indent}n{}[\"{}\"]", numbers[name], within(module, name)));
            }
            if !module.is_empty() {
                page.line("  end");
            }
        }
        for (from, to) in &self.edges {
            page.line(format_args!("  n{} --> n{}", numbers[from], numbers[to]));
        }
        page.finish()
    }
}

fn within<'a>(module: &str, name: &'a str) -> &'a str {
    name[module.len()..].trim_start_matches('.')
}
