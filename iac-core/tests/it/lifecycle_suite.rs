//! The suite that every resource passes.
