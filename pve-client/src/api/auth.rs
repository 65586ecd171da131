//! Credentials, and keeping a ticket alive.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use iac_core::Secret;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::call::{Call, Transport};
use super::proof::{Proof, Ticket};
use super::reply::Fields;
use super::{Error, Params, Result};

/// Half a ticket's life.
const RENEW_AFTER: Duration = Duration::from_secs(3600);
const RENEW_AGAIN_AFTER: Duration = Duration::from_secs(60);

/// How long a failed login stands for everyone, so that a hundred waiting requests do not make a
/// hundred more and lock the account.
const FAILURE_STANDS_FOR: Duration = Duration::from_secs(5);

#[derive(Clone, Debug)]
pub(super) enum Credentials {
    Token(Secret),
    Login { user: String, password: Secret },
    Ticket { ticket: Secret, csrf: Secret },
}

impl Credentials {
    pub(super) fn user(&self) -> Option<String> {
        match self {
            Self::Token(token) => token.expose().rsplit_once('=').map(|(id, _)| id.to_owned()),
            Self::Login { user, .. } => Some(user.clone()),
            Self::Ticket { ticket, .. } => owner_and_age(ticket).map(|(user, _)| user),
        }
    }

    /// Checks their shape, and drops the line ending that comes with reading one from a file.
    pub(super) fn checked(self) -> Result<Self> {
        let trimmed = |secret: Secret| Secret::from(secret.expose().trim());
        match self {
            Self::Token(token) => {
                let token = token.expose().trim();
                let token = token.strip_prefix("PVEAPIToken=").unwrap_or(token);
                if is_token(token) {
                    return Ok(Self::Token(token.into()));
                }
                Err(Error::invalid("the Proxmox API token is malformed").with_detail(
                    "`api_token` and PROXMOX_VE_API_TOKEN take user@realm!name=secret. In a \
                     shell, put it in single quotes because of the \"!\".",
                ))
            }
            Self::Login { user, .. } if !user.contains('@') => {
                Err(Error::invalid("the Proxmox user name has no realm")
                    .with_detail("Write it as user@realm, such as root@pam or deploy@pve."))
            }
            Self::Login { .. } => Ok(self),
            Self::Ticket { ticket, csrf } => {
                Ok(Self::Ticket { ticket: trimmed(ticket), csrf: trimmed(csrf) })
            }
        }
    }
}

fn is_token(token: &str) -> bool {
    let parts = || {
        let (id, secret) = token.rsplit_once('=')?;
        let (user, name) = id.rsplit_once('!')?;
        let (user, realm) = user.rsplit_once('@')?;
        Some([user, realm, name, secret])
    };
    !token.contains(|c: char| c.is_whitespace() || c.is_control())
        && parts().is_some_and(|parts| !parts.contains(&""))
}

impl Ticket {
    fn given(value: Secret, csrf: Secret) -> Self {
        let renewal = owner_and_age(&value)
            .map(|(user, age)| (user, Instant::now() + RENEW_AFTER.saturating_sub(age)));
        Self { value, csrf, renewal }
    }
}

/// A ticket reads `PVE:user@realm:HEXTIME::signature`.
fn owner_and_age(ticket: &Secret) -> Option<(String, Duration)> {
    let mut fields = ticket.expose().strip_prefix("PVE:")?.split(':');
    let user = fields.next()?.to_owned();
    let issued = Duration::from_secs(u64::from_str_radix(fields.next()?, 16).ok()?);
    Some((user, SystemTime::UNIX_EPOCH.elapsed().ok()?.saturating_sub(issued)))
}

#[derive(Debug)]
pub(super) enum Authenticator {
    Token(Secret),
    /// Held across a login, so that concurrent requests share one.
    Ticket(Mutex<Session>),
}

#[derive(Debug)]
pub(super) struct Session {
    ticket: Arc<Ticket>,
    /// The user and password, where they alone are enough to log in again.
    login: Option<(String, Secret)>,
    failure: Option<(Instant, Error)>,
    renewal_failed: Option<Instant>,
}

impl Authenticator {
    pub(super) async fn start(
        transport: &Transport,
        credentials: Credentials,
        otp: Option<Secret>,
    ) -> Result<Self> {
        let (ticket, login) = match credentials {
            Credentials::Token(token) => return Ok(Self::Token(token)),
            Credentials::Ticket { ticket, csrf } => (Ticket::given(ticket, csrf), None),
            Credentials::Login { user, password } => {
                match request_ticket(transport, &user, &password, None).await? {
                    Grant::Ticket(ticket) => (ticket, Some((user, password))),
                    Grant::Challenge(challenge) => {
                        let otp = otp.ok_or_else(|| needs_second_factor(&user))?;
                        (answer_challenge(transport, &user, &challenge, &otp).await?, None)
                    }
                }
            }
        };
        let ticket = Arc::new(ticket);
        Ok(Self::Ticket(Mutex::new(Session { ticket, login, failure: None, renewal_failed: None })))
    }

    /// What to send now.
    pub(super) async fn proof(&self, transport: &Transport) -> Proof {
        let mut session = match self {
            Self::Token(token) => return Proof::Token(token.clone()),
            Self::Ticket(session) => session.lock().await,
        };
        let old = Arc::clone(&session.ticket);
        if let Some((user, due)) = &old.renewal
            && Instant::now() >= *due
            && session.renewal_failed.is_none_or(|when| when.elapsed() >= RENEW_AGAIN_AFTER)
        {
            // If this fails the old ticket may still be good. If it is not, the 401 is handled.
            match full_ticket(transport, user, &old.value).await {
                Ok(ticket) => session.ticket = Arc::new(ticket),
                Err(_) => session.renewal_failed = Some(Instant::now()),
            }
        }
        Proof::Ticket(Arc::clone(&session.ticket))
    }

    /// What to send in place of `refused`, if there is anything.
    pub(super) async fn replace(
        &self,
        transport: &Transport,
        refused: &Proof,
    ) -> Result<Option<Proof>> {
        let (Self::Ticket(session), Proof::Ticket(refused)) = (self, refused) else {
            return Ok(None);
        };
        let mut session = session.lock().await;
        // Tickets issued in one second are equal, so only identity shows that ours was replaced.
        if Arc::ptr_eq(&session.ticket, refused) {
            let Some((user, password)) = &session.login else { return Ok(None) };
            if let Some((when, error)) = &session.failure
                && when.elapsed() < FAILURE_STANDS_FOR
            {
                return Err(error.clone());
            }
            match full_ticket(transport, user, password).await {
                Ok(ticket) => session.ticket = Arc::new(ticket),
                Err(error) => {
                    session.failure = Some((Instant::now(), error.clone()));
                    return Err(error);
                }
            }
        }
        Ok(Some(Proof::Ticket(Arc::clone(&session.ticket))))
    }
}

enum Grant {
    Ticket(Ticket),
    Challenge(Secret),
}

async fn request_ticket(
    transport: &Transport,
    user: &str,
    password: &Secret,
    challenge: Option<&Secret>,
) -> Result<Grant> {
    let params = Params::new()
        .with("username", user)
        .with("password", password)
        .with_some("tfa-challenge", challenge);
    let call = Call::post(&["access", "ticket"]).params(params).idempotent().sensitive();
    // A login changes nothing, so its failure must not make the caller's write look uncertain.
    let reply = transport.send(&call, None).await.map_err(Error::certain)?;
    let grant = reply.parse(|data| {
        let value = Secret::new(data.text("ticket")?);
        if data.flag("NeedTFA") {
            return Some(Grant::Challenge(value));
        }
        let csrf = Secret::new(data.text("CSRFPreventionToken")?);
        let renewal = Some((user.to_owned(), Instant::now() + RENEW_AFTER));
        Some(Grant::Ticket(Ticket { value, csrf, renewal }))
    });
    grant.map_err(Error::certain)
}

async fn full_ticket(transport: &Transport, user: &str, password: &Secret) -> Result<Ticket> {
    match request_ticket(transport, user, password, None).await? {
        Grant::Ticket(ticket) => Ok(ticket),
        Grant::Challenge(_) => Err(needs_second_factor(user)),
    }
}

async fn answer_challenge(
    transport: &Transport,
    user: &str,
    challenge: &Secret,
    otp: &Secret,
) -> Result<Ticket> {
    let otp = otp.expose().trim();
    let answer = if otp.contains(':') { otp.to_owned() } else { format!("totp:{otp}") };
    match request_ticket(transport, user, &answer.into(), Some(challenge)).await? {
        Grant::Ticket(ticket) => Ok(ticket),
        Grant::Challenge(_) => Err(needs_second_factor(user)),
    }
}

fn needs_second_factor(user: &str) -> Error {
    Error::unauthenticated(format!("Proxmox asks {user} for a second factor"))
        .with_detail("Give a fresh code with `otp` or PROXMOX_VE_OTP, or use an API token.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_are_checked_and_never_echoed() {
        let check = |token: &str| Credentials::Token(token.into()).checked();
        for good in ["a@pve!t=marker", "a@b.c@ad!t=marker\n", "PVEAPIToken=a@pve!t=marker"] {
            let Ok(Credentials::Token(token)) = check(good) else { panic!("refused {good}") };
            assert!(token.expose().starts_with("a@") && token.expose().ends_with("marker"));
        }
        for bad in ["marker", "a@pve=marker", "a!t=marker", "marker@pve!t=", "a@pve!t=marker\nb"] {
            let error = check(bad).unwrap_err().to_string();
            assert!(error.contains("user@realm!name=secret") && !error.contains("marker"));
        }
    }

    #[test]
    fn a_user_needs_a_realm() {
        let login = Credentials::Login { user: "root".into(), password: "p".into() };
        assert!(login.checked().unwrap_err().to_string().contains("root@pam"));
    }
}
