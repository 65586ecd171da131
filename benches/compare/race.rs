//! Runs the sides in turn, and prints how they compare.

use std::time::Duration;

use iac_core::{Context, Result};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

use crate::Settings;
use crate::project::Side;
use crate::stopwatch::Timing;

pub struct Sample {
    pub timing: Timing,
    /// What the simulator saw, such as `1004 requests`.
    pub notes: Vec<String>,
}

impl From<Timing> for Sample {
    fn from(timing: Timing) -> Self {
        Self { timing, notes: Vec::new() }
    }
}

impl Sample {
    /// A run against a simulator in this process. `requests` gives its count so far.
    pub fn served(
        requests: impl Fn() -> u64,
        run: impl FnOnce() -> Result<Timing>,
    ) -> Result<Self> {
        let (asked, worked) = (requests(), own_cpu_time()?);
        let timing = run()?;
        // A simulator has one thread, so near 100% it would be what is measured.
        let load = (own_cpu_time()? - worked).div_duration_f64(timing.wall) * 100.0;
        let notes =
            [format!("{} requests", requests() - asked), format!("simulator {load:.0}% busy")];
        Ok(Self { timing, notes: notes.into() })
    }
}

/// Prints each side's median run, and returns ours. `run` gets the side's index.
pub fn race(
    settings: &Settings,
    title: &str,
    sides: &[Side],
    mut run: impl FnMut(usize) -> Result<Sample>,
) -> Result<Duration> {
    let mut samples: Vec<Vec<Sample>> = sides.iter().map(|_| Vec::new()).collect();
    for _ in 0..settings.rounds {
        for (index, taken) in samples.iter_mut().enumerate() {
            let used: Duration = taken.iter().map(|sample| sample.timing.wall).sum();
            let next = taken.last().map(|sample| sample.timing.wall).unwrap_or_default();
            if used + next <= settings.cap {
                taken.push(run(index).context(format_args!("{title}, {}", sides[index]))?);
            }
        }
    }

    println!("\n{title}");
    let mut medians = Vec::new();
    for (side, taken) in sides.iter().zip(&mut samples) {
        taken.sort_by_key(|sample| sample.timing.wall);
        let median = &taken[taken.len() / 2];
        println!("  {side:<10} {}; median of {}", described(median), taken.len());
        medians.push(&median.timing);
    }
    if let Some(peer) = medians[1..].iter().min_by_key(|timing| timing.wall) {
        let ratio = peer.wall.div_duration_f64(medians[0].wall);
        println!("  {}{ratio:.1} times as fast as the faster peer", bound(peer));
    }
    Ok(medians[0].wall)
}

fn described(Sample { timing, notes }: &Sample) -> String {
    let mut parts = vec![
        format!("{}{:.3} s", bound(timing), timing.wall.as_secs_f64()),
        format!("{} MB", timing.peak_kib * 1024 / 1_000_000),
    ];
    let first = timing.first_result.map(|first| first.as_secs_f64());
    parts.extend(first.map(|first| format!("first result at {first:.3} s")));
    parts.extend(notes.iter().cloned());
    parts.join(", ")
}

fn bound(timing: &Timing) -> &'static str {
    if timing.is_capped { "more than " } else { "" }
}

fn own_cpu_time() -> Result<Duration> {
    let usage = getrusage(UsageWho::RUSAGE_SELF).context("getrusage")?;
    let micros = (usage.user_time() + usage.system_time()).num_microseconds();
    Ok(Duration::from_micros(micros.unsigned_abs()))
}
