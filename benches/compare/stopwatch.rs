//! Times one command, from a small process of its own.
//!
//! A child's peak memory starts from its parent's, and this program holds the simulators.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, thread};

use iac_core::{Context, Result};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use serde::{Deserialize, Serialize};

const CAP: &str = "BENCH_STOPWATCH_CAP";
/// What the line of a planned or finished resource, or the verdict of a plan, contains.
const RESULTS: [&str; 3] = ["will be created", "Creation complete", "No changes."];

#[derive(Clone, Deserialize, Serialize)]
pub struct Timing {
    pub wall: Duration,
    pub first_result: Option<Duration>,
    /// That of the largest single process, so a peer's providers are not added to it.
    pub peak_kib: u64,
    pub is_capped: bool,
    pub succeeded: bool,
    /// The lines that sum a run up.
    pub summary: String,
}

/// `program`, to be run under a stopwatch by [`time`].
pub fn command(program: &str) -> Result<Command> {
    let mut command = Command::new(env::current_exe()?);
    command.arg(program);
    Ok(command)
}

pub fn time(command: &mut Command, cap: Duration) -> Result<Timing> {
    let output = command.env(CAP, cap.as_secs().to_string()).stdin(Stdio::null()).output()?;
    let errors = String::from_utf8_lossy(&output.stderr);
    let timing: Timing = serde_json::from_slice(&output.stdout).context(&errors)?;
    match timing.succeeded || timing.is_capped {
        true => Ok(timing),
        false => {
            Err(format!("{:?} failed: {}\n{errors}", command.get_args(), timing.summary).into())
        }
    }
}

/// Acts as the stopwatch, if [`time`] has started this process.
pub fn run_if_asked() -> Option<Result<()>> {
    let cap = Duration::from_secs(env::var(CAP).ok()?.parse().ok()?);
    Some(watch(cap).and_then(|timing| Ok(serde_json::to_writer(std::io::stdout(), &timing)?)))
}

fn watch(cap: Duration) -> Result<Timing> {
    let mut words = env::args().skip(1);
    let program = words.next().context("no program")?;
    let started = Instant::now();
    let child = Command::new(&program).args(words).process_group(0).stdout(Stdio::piped()).spawn();
    let mut child = child.context(format_args!("cannot run {program}"))?;
    let group = Pid::from_raw(child.id().cast_signed());
    let (ended, end) = mpsc::channel::<()>();
    let guard = thread::spawn(move || {
        let is_late = end.recv_timeout(cap) == Err(mpsc::RecvTimeoutError::Timeout);
        is_late && killpg(group, Signal::SIGKILL).is_ok()
    });

    let (mut first_result, mut summary) = (None, String::new());
    let mut output = BufReader::new(child.stdout.take().context("no output")?);
    let mut line = String::new();
    while output.read_line(&mut line)? > 0 {
        if first_result.is_none() && RESULTS.iter().any(|result| line.contains(result)) {
            first_result = Some(started.elapsed());
        }
        if ["Plan:", "Apply complete", "No changes."].iter().any(|start| line.starts_with(start)) {
            summary += &line;
        }
        line.clear();
    }
    let succeeded = child.wait()?.success();
    let wall = started.elapsed();
    drop(ended);
    let is_capped = guard.join().unwrap_or(false);
    let peak_kib = getrusage(UsageWho::RUSAGE_CHILDREN).context("getrusage")?.max_rss();
    Ok(Timing {
        wall,
        first_result,
        peak_kib: peak_kib.unsigned_abs(),
        is_capped,
        succeeded,
        summary,
    })
}
