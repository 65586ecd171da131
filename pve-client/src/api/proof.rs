//! How a request shows who sends it.

use std::sync::Arc;

use iac_core::Secret;
use iac_core::http::Request;
use tokio::time::Instant;

/// What one request presents to the server.
#[derive(Clone, Debug)]
pub(super) enum Proof {
    Token(Secret),
    Ticket(Arc<Ticket>),
}

impl Proof {
    pub(super) fn sign(&self, request: Request, writes: bool) -> Request {
        match self {
            Self::Token(token) => {
                request.secret_header("Authorization", format!("PVEAPIToken={}", token.expose()))
            }
            Self::Ticket(ticket) => {
                let cookie = format!("PVEAuthCookie={}", ticket.value.expose());
                let request = request.secret_header("Cookie", cookie);
                if writes {
                    request.secret_header("CSRFPreventionToken", ticket.csrf.expose())
                } else {
                    request
                }
            }
        }
    }

    pub(super) fn secrets(&self) -> Vec<&str> {
        match self {
            Self::Token(token) => token.expose().rsplit('=').take(1).collect(),
            Self::Ticket(ticket) => vec![ticket.value.expose(), ticket.csrf.expose()],
        }
    }
}

#[derive(Debug)]
pub(super) struct Ticket {
    pub value: Secret,
    pub csrf: Secret,
    /// Whose it is and when to renew it. Unknown for a given ticket that we cannot read.
    pub renewal: Option<(String, Instant)>,
}
