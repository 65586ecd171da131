//! Waiting for something that can only be asked about.

use std::time::Duration;

use tokio::time::Instant;

const SHORTEST_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// Calls `check` until it gives a value or fails. Returns `Ok(None)` once `timeout` has passed.
///
/// `check` is told the time waited so far. It runs at once, and for a last time at the deadline;
/// it is never cancelled. Each pause is a tenth of the time waited, between 5 ms and 2 s, so a
/// short task is noticed promptly and a long one costs few requests.
///
/// ```
/// # async fn is_ready() -> iac_core::Result<bool> { Ok(true) }
/// # async fn example() -> iac_core::Result<()> {
/// use std::time::Duration;
/// use iac_core::Context;
///
/// let check = |_| async { is_ready().await.map(|ready| ready.then_some(())) };
/// iac_core::http::poll(Duration::from_secs(60), check).await?.context("not ready after a minute")
/// # }
/// ```
pub async fn poll<T, E, F>(
    timeout: Duration,
    mut check: impl FnMut(Duration) -> F,
) -> Result<Option<T>, E>
where
    F: Future<Output = Result<Option<T>, E>>,
{
    let started = Instant::now();
    loop {
        if let Some(value) = check(started.elapsed()).await? {
            return Ok(Some(value));
        }
        let waited = started.elapsed();
        if waited >= timeout {
            return Ok(None);
        }
        let pause = (waited / 10).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        tokio::time::sleep(pause.min(timeout - waited)).await;
    }
}

#[cfg(test)]
mod tests {
    use std::future::ready;

    use super::*;

    /// When a task that takes `length` ms is noticed, and after how many checks.
    async fn notice(length: u128, timeout: Duration) -> (Option<u128>, u32) {
        let mut checks = 0;
        let noticed = poll(timeout, |waited| {
            checks += 1;
            ready(Ok::<_, ()>(Some(waited.as_millis()).filter(|waited| *waited >= length)))
        });
        (noticed.await.unwrap(), checks)
    }

    #[tokio::test(start_paused = true)]
    async fn overshoot_is_a_tenth_of_the_wait_at_most() {
        for length in [0, 1, 20, 333, 1_000, 7_777, 60_000, 600_000] {
            let late = notice(length, Duration::MAX).await.0.unwrap() - length;
            assert!(late <= (length / 10).clamp(5, 2_000) + 1, "{late} ms late for {length} ms");
        }
    }

    #[tokio::test(start_paused = true)]
    async fn long_waits_are_gentle() {
        assert_eq!(notice(0, Duration::MAX).await.1, 1);
        assert!(notice(600_000, Duration::MAX).await.1 < 400);
    }

    #[tokio::test(start_paused = true)]
    async fn the_last_check_is_at_the_deadline() {
        assert_eq!(notice(30_000, Duration::from_secs(30)).await.0, Some(30_000));
        assert_eq!(notice(30_100, Duration::from_secs(30)).await.0, None);
        assert_eq!(notice(1, Duration::ZERO).await, (None, 1));
    }

    #[tokio::test]
    async fn an_error_ends_the_wait() {
        assert_eq!(poll(Duration::MAX, |_| ready(Err::<Option<()>, _>("no"))).await, Err("no"));
    }
}
