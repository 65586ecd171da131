//! Keeping an access token fresh, with one login at a time.

use std::time::Duration;

use iac_core::Secret;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::Result;
use super::call::Transport;
use super::login::{Account, Grant};

pub(super) struct Authenticator(Mutex<Login>);

struct Login {
    account: Account,
    renew_after: Option<Duration>,
    grant: Grant,
    granted: Instant,
}

impl Authenticator {
    pub(super) async fn start(
        transport: &Transport,
        mut account: Account,
        renew_after: Option<Duration>,
    ) -> Result<Self> {
        let grant = account.log_in(transport).await?;
        Ok(Self(Mutex::new(Login { account, renew_after, grant, granted: Instant::now() })))
    }

    pub(super) async fn token(&self, transport: &Transport) -> Secret {
        let mut login = self.0.lock().await;
        if login.is_due() && login.renew(transport).await.is_err() {
            // The old token may well last. If it is refused, the login's error is reported then.
            login.granted = Instant::now();
        }
        login.grant.token.clone()
    }

    /// A token to use in place of `refused`, if there is a way to get one.
    pub(super) async fn replace(
        &self,
        transport: &Transport,
        refused: &Secret,
    ) -> Result<Option<Secret>> {
        let mut login = self.0.lock().await;
        if !login.account.can_renew() {
            return Ok(None);
        }
        if login.grant.token == *refused {
            login.renew(transport).await?;
        }
        Ok(Some(login.grant.token.clone()))
    }
}

impl Login {
    fn is_due(&self) -> bool {
        let nearly_expired = self.grant.lifetime.map(|lifetime| lifetime / 10 * 9);
        let age = self.granted.elapsed();
        self.account.can_renew()
            && [self.renew_after, nearly_expired].into_iter().flatten().any(|due| age >= due)
    }

    async fn renew(&mut self, transport: &Transport) -> Result<()> {
        self.grant = self.account.log_in(transport).await?;
        self.granted = Instant::now();
        Ok(())
    }
}
