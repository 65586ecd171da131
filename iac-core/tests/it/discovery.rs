//! Unmanaged objects, and the code for them.
