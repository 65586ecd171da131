//! Changes that a user makes to state by hand.
