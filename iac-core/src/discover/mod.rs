//! Objects that nobody manages, and Rust that imports them.
