//! The Cloud Director simulator, driven over HTTPS by clients that share no code with it.

mod with_plugins;
