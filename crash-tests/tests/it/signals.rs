//! The same guarantee for a real process with local state, and real signals.

use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use crash_tests::Stage;
use iac_core::store::LocalStore;
use iac_sim::{Fault, When};
use rustix::process::{Pid, Signal, kill_process};

use crate::{Platform, Site, assert_survives, pick, reference};

/// A process costs more than a run in this one, so only some requests get a signal.
const STRIDE: usize = 4;

const SIGNALS: [&[Signal]; 5] = [
    &[Signal::KILL],
    &[Signal::KILL],
    &[Signal::INT],
    &[Signal::TERM],
    &[Signal::INT, Signal::TERM],
];

pub fn sweep<P: Platform>(stage: Stage) {
    let reference = reference::<P>(stage);
    let first = pick(reference.requests, &[1, 2, 3, 4]);
    let mut stopped = 0;
    for number in (first..=reference.requests).step_by(STRIDE) {
        let (folder, signals) = (tempfile::tempdir().unwrap(), pick(number, &SIGNALS));
        let site =
            Site::<P>::before(stage, LocalStore::new(folder.path().join("terraform.tfstate")));
        let platform = &site.platform;
        assert_survives(
            &site,
            stage,
            &reference,
            &format!("{signals:?} at request {number}"),
            || {
                let when = When::number(platform.requests() + number);
                let (tell_pid, hear_pid) = mpsc::channel();
                let slow =
                    platform.inject(when.clone(), Fault::slow_task(Duration::from_millis(30)));
                let sending = platform.before(when, move || {
                    let pid = hear_pid.recv().unwrap();
                    for signal in signals {
                        // The first signal may have ended it.
                        let _ = kill_process(pid, *signal);
                    }
                });
                let mut process = Command::new(env!("CARGO_BIN_EXE_crash-stack"))
                    .arg(if stage == Stage::Destroyed { "destroy" } else { "apply" })
                    .args(["-auto-approve", &format!("-var=platform={}", P::NAME)])
                    .arg(format!("-var=stage={stage:?}"))
                    .current_dir(folder.path())
                    .env_clear()
                    .envs(platform.env())
                    .stdout(Stdio::null())
                    .stderr(Stdio::null())
                    .spawn()
                    .unwrap();
                tell_pid.send(Pid::from_child(&process)).unwrap();
                let succeeded = process.wait().unwrap().success();
                assert!(succeeded || sending.hits() == 1, "it failed before request {number}");
                stopped += usize::from(!succeeded);
                [slow, sending].iter().for_each(|injection| injection.cancel());
            },
        );
    }
    println!("{} {stage:?}: {stopped} processes stopped by a signal", P::NAME);
    assert!(stopped > 0);
}
