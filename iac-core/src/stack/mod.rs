//! The language that stacks are written in, and the graph that it builds.

mod graph;
mod instances;
mod modules;
mod options;
mod remote;
mod scope;

pub(crate) use graph::{
    Answer, Answers, Declared, Graph, Import, Lookup, Move, Node, NodeKind, OutputNode, Policy,
};
pub use instances::{Collection, Entry, Instances};
pub use modules::Modules;
pub use options::{Alias, Dependency, Timeouts, Trigger};
pub(crate) use options::{Caller, Options, Rollout, Watched};
pub use remote::RemoteState;
pub(crate) use remote::{Outputs, Surroundings};
pub use scope::Scope;
