//! Every store, against the conformance suite and against its own protocol.

mod builtin;
