//! When to try again, and how long to wait first.

use std::time::Duration;

use tokio::time::Instant;

use super::Response;

/// What a reply says about whether the request took effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// The server's answer, good or bad. It goes to the caller.
    Final,
    /// The server did nothing and may accept the request later, as when it is busy.
    NotPerformed,
    /// A passing fault, before or after the request took effect.
    Ambiguous,
}

impl Verdict {
    /// The verdict that follows from the status alone.
    pub fn of(response: &Response) -> Self {
        match response.status() {
            408 | 429 => Self::NotPerformed,
            // A gateway may also answer 503 after it has passed the request on.
            503 if response.retry_after().is_some() => Self::NotPerformed,
            500 | 502..=504 | 520..=599 => Self::Ambiguous,
            _ => Self::Final,
        }
    }
}

/// Limits on retrying. Whichever is reached first ends it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Retry {
    attempts: u32,
    within: Duration,
    first_delay: Duration,
    longest_delay: Duration,
}

impl Default for Retry {
    fn default() -> Self {
        Self {
            attempts: 8,
            within: Duration::from_secs(120),
            first_delay: Duration::from_millis(100),
            longest_delay: Duration::from_secs(5),
        }
    }
}

impl Retry {
    /// Eight attempts within two minutes, with delays that double from 100 ms to 5 s.
    pub fn new() -> Self {
        Self::default()
    }

    /// The most attempts, counting the first, which is always made.
    pub fn attempts(mut self, attempts: u32) -> Self {
        self.attempts = attempts;
        self
    }

    /// The time after which no new attempt starts.
    pub fn within(mut self, time: Duration) -> Self {
        self.within = time;
        self
    }

    /// The first and the longest delay. Each is shortened at random by up to half.
    pub fn delays(mut self, first: Duration, longest: Duration) -> Self {
        self.first_delay = first;
        self.longest_delay = longest;
        self
    }

    /// Starts the clock, to retry something larger than one request.
    ///
    /// ```
    /// # async fn example(run_task: impl AsyncFn() -> Result<(), &'static str>) {
    /// let mut backoff = iac_core::http::Retry::new().start();
    /// while run_task().await == Err("busy") && backoff.pause().await {}
    /// # }
    /// ```
    pub fn start(self) -> Backoff {
        Backoff { limits: self, started: Instant::now(), attempts: 1 }
    }
}

/// One run of attempts under a [`Retry`].
#[derive(Debug)]
pub struct Backoff {
    limits: Retry,
    started: Instant,
    attempts: u32,
}

impl Backoff {
    /// Waits until the next attempt is due, or returns `false` at once if there is to be none.
    pub async fn pause(&mut self) -> bool {
        self.pause_at_least(Duration::ZERO).await
    }

    /// The number of the current attempt, from 1.
    pub fn attempts(&self) -> u32 {
        self.attempts
    }

    pub(super) async fn pause_at_least(&mut self, shortest: Duration) -> bool {
        let Retry { attempts, within, first_delay, longest_delay } = self.limits;
        let full = first_delay.saturating_mul(2u32.saturating_pow(self.attempts - 1));
        let delay = jittered(full.min(longest_delay)).max(shortest);
        if self.attempts >= attempts || delay >= within.saturating_sub(self.started.elapsed()) {
            return false;
        }
        tokio::time::sleep(delay).await;
        self.attempts += 1;
        true
    }
}

/// Keeps callers that failed together from returning together.
fn jittered(delay: Duration) -> Duration {
    delay - delay / 2000 * (getrandom::u32().unwrap_or(0) % 1000)
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn delays(retry: Retry) -> Vec<u128> {
        let mut backoff = retry.start();
        let mut delays = Vec::new();
        let mut before = Instant::now();
        while backoff.pause().await {
            delays.push(before.elapsed().as_millis());
            before = Instant::now();
        }
        delays
    }

    #[tokio::test(start_paused = true)]
    async fn delays_double_with_jitter_up_to_the_longest() {
        let seen = delays(Retry::new()).await;
        assert_eq!(seen.len(), 7);
        for (delay, full) in seen.iter().zip([100, 200, 400, 800, 1600, 3200, 5000]) {
            assert!((full / 2..=full + 1).contains(delay), "{seen:?}");
        }
        assert_ne!(seen, delays(Retry::new()).await);
    }

    #[tokio::test(start_paused = true)]
    async fn time_ends_it_when_attempts_do_not() {
        let seen = delays(Retry::new().attempts(u32::MAX).within(Duration::from_secs(600))).await;
        assert!((595_000..=600_001).contains(&seen.iter().sum::<u128>()), "{seen:?}");
    }

    #[tokio::test(start_paused = true)]
    async fn the_wait_a_server_asks_for_is_kept_or_ends_it() {
        let started = Instant::now();
        let mut backoff = Retry::new().start();
        assert!(backoff.pause_at_least(Duration::from_secs(30)).await);
        assert!(!backoff.pause_at_least(Duration::MAX).await);
        assert_eq!(started.elapsed().as_secs(), 30);
    }
}
