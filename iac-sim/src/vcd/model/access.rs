//! Credentials and sessions.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use crate::server::secret;
use crate::vcd::wire::urn;

pub const USER: &str = "iac";

struct Session {
    id: String,
    last_used: Instant,
}

pub struct Access {
    pub user_id: String,
    pub password: String,
    pub api_token: String,
    pub service_token: String,
    pub logins: usize,
    pub idle_time: Duration,
    sessions: HashMap<String, Session>,
}

impl Access {
    pub fn new(idle_time: Duration) -> Self {
        // Clients tell a refresh token from an access token by its 32 characters.
        let refresh_token = || secret().split_off(32);
        Self {
            user_id: urn::new("user"),
            password: secret(),
            api_token: refresh_token(),
            service_token: refresh_token(),
            logins: 0,
            idle_time,
            sessions: HashMap::new(),
        }
    }

    /// Returns the access token.
    pub fn open_session(&mut self) -> String {
        let token = secret();
        let session = Session { id: urn::new("session"), last_used: Instant::now() };
        self.sessions.insert(token.clone(), session);
        token
    }

    pub fn log_in(&mut self) -> String {
        self.logins += 1;
        self.open_session()
    }

    /// Returns the access token and, for the service account, the next refresh token.
    pub fn redeem(&mut self, refresh_token: &str) -> Option<(String, Option<String>)> {
        if refresh_token == self.service_token {
            self.service_token = secret().split_off(32);
            return Some((self.log_in(), Some(self.service_token.clone())));
        }
        (refresh_token == self.api_token).then(|| (self.log_in(), None))
    }

    /// Keeps the token's session alive, and returns its id.
    pub fn touch(&mut self, token: &str) -> Option<String> {
        let session = self.sessions.get_mut(token)?;
        if session.last_used.elapsed() > self.idle_time {
            self.sessions.remove(token);
            return None;
        }
        session.last_used = Instant::now();
        Some(session.id.clone())
    }

    pub fn close_session(&mut self, id: &str) {
        self.sessions.retain(|_, session| session.id != id);
    }

    pub fn close_all_sessions(&mut self) {
        self.sessions.clear();
    }

    pub fn session_count(&self) -> usize {
        self.sessions.len()
    }
}
