//! Network edits that wait for a reload or a commit.

#[derive(Default)]
pub(crate) struct Staging {}
