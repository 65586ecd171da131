use std::io;
use std::path::PathBuf;

/// Why a simulator could not start, or refused a change made through the library.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The configuration is malformed or contradicts itself.
    #[error("invalid configuration: {0}")]
    Config(String),
    /// The request log could not be created.
    #[error("cannot create the log {}", path.display())]
    #[non_exhaustive]
    Log {
        /// The log file.
        path: PathBuf,
        /// What the operating system said.
        source: io::Error,
    },
    /// The socket, the certificates or the server's thread could not be set up.
    #[error("cannot start the server")]
    Start(#[source] io::Error),
    /// The platform refused the change, with this message.
    #[error("{0}")]
    Refused(String),
}
