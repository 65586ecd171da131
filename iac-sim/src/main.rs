//! Serves the simulated platforms on loopback, for one command or until stopped.

use std::error::Error;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{ExitCode, ExitStatus};
use std::time::Duration;

use clap::{Arg, ArgMatches, value_parser};
use serde_json::{Map, Value};
use tokio::process::{Child, Command};

/// The statuses that `env` and shells use, which few commands use themselves.
const OWN_FAILURE: u8 = 125;
const CANNOT_RUN: u8 = 126;
const NOT_FOUND: u8 = 127;

/// Settings for a real platform must not reach a command that is meant for the simulator.
const PROVIDER_PREFIXES: &[&str] = &["PROXMOX_VE_", "PM_VE_", "VCD_", "VRA_", "VRA7_", "VCFA_"];

fn arguments() -> clap::Command {
    let file =
        |name| Arg::new(name).long(name).value_name("FILE").value_parser(value_parser!(PathBuf));
    let millis = |name| {
        Arg::new(name)
            .long(name)
            .value_name("MS")
            .value_parser(value_parser!(u64))
            .default_value("0")
    };
    clap::Command::new("iac-sim")
        .version(env!("CARGO_PKG_VERSION"))
        .about("Serves simulated infrastructure platforms over HTTPS on loopback")
        .arg(file("log").help("Write each exchange to FILE as a line of JSON"))
        .arg(millis("latency").help("Delay every request"))
        .arg(millis("task-time").help("How long each task runs"))
        .arg(file("config").help("Read layouts from a JSON file, with a section for each platform"))
        .arg(
            Arg::new("COMMAND")
                .num_args(1..)
                .last(true)
                .value_parser(value_parser!(OsString))
                .help("Run with the providers' variables set. Without one, print them and keep serving"),
        )
}

fn main() -> ExitCode {
    let outcome = match arguments().try_get_matches() {
        Ok(matches) => run(&matches),
        // Not clap's own status, 2, which after `plan -detailed-exitcode` would mean "changes".
        Err(error) => error
            .print()
            .map(|()| if error.use_stderr() { OWN_FAILURE } else { 0 })
            .map_err(Into::into),
    };
    ExitCode::from(outcome.unwrap_or_else(|error| {
        let cause = error.source().map(|cause| format!(": {cause}")).unwrap_or_default();
        eprintln!("iac-sim: {error}{cause}");
        OWN_FAILURE
    }))
}

fn run(matches: &ArgMatches) -> Result<u8, Box<dyn Error>> {
    let mut layouts = Layouts::read(matches.get_one("config"))?;
    let millis = |name| Duration::from_millis(matches.get_one(name).copied().unwrap_or(0));
    let mut variables = Vec::new();
    // The platforms' types have the same methods, and no trait in common.
    macro_rules! serve {
        ($platform:ident) => {
            let name = stringify!($platform);
            let mut config = layouts.take(name, iac_sim::$platform::Config::from_json)?;
            if let Some(path) = matches.get_one::<PathBuf>("log") {
                config = config.log_file(path);
            }
            let config = config.latency(millis("latency")).task_time(millis("task-time"));
            let simulator = iac_sim::$platform::Simulator::start(config)?;
            variables.extend(simulator.env());
        };
    }
    serve!(pve);
    serve!(vcd);
    serve!(vra);
    layouts.check_all_taken()?;

    let mut words = matches.get_many::<OsString>("COMMAND").into_iter().flatten();
    let Some(program) = words.next() else {
        print_exports(&variables)?;
        loop {
            std::thread::park();
        }
    };

    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        if PROVIDER_PREFIXES.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            command.env_remove(name);
        }
    }
    command.args(words).envs(variables);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    Ok(runtime.block_on(supervise(command)).map_or_else(
        |error| {
            eprintln!("iac-sim: cannot run {}: {error}", program.display());
            if error.kind() == io::ErrorKind::NotFound { NOT_FOUND } else { CANNOT_RUN }
        },
        status_code,
    ))
}

/// The sections of the `--config` file.
#[derive(Default)]
struct Layouts {
    path: String,
    sections: Map<String, Value>,
    platforms: Vec<&'static str>,
}

impl Layouts {
    fn read(path: Option<&PathBuf>) -> Result<Self, String> {
        let Some(path) = path else { return Ok(Self::default()) };
        let at_path = |error: &dyn Error| format!("{}: {error}", path.display());
        let json = std::fs::read_to_string(path).map_err(|error| at_path(&error))?;
        let json = json.trim_start_matches('\u{feff}');
        let sections = serde_json::from_str(json).map_err(|error| at_path(&error))?;
        Ok(Self { path: path.display().to_string(), sections, platforms: Vec::new() })
    }

    fn take<T>(
        &mut self,
        platform: &'static str,
        parse: fn(&str) -> Result<T, iac_sim::Error>,
    ) -> Result<T, String> {
        self.platforms.push(platform);
        let section = self.sections.remove(platform).unwrap_or_else(|| Map::new().into());
        parse(&section.to_string()).map_err(|error| {
            // A position would count from the start of the section, and so mislead.
            let message = error.to_string();
            let message = message.rsplit_once(" at line 1 column ").map_or(&*message, |it| it.0);
            format!("{}: {platform}: {message}", self.path)
        })
    }

    fn check_all_taken(&self) -> Result<(), String> {
        let (path, platforms) = (&self.path, self.platforms.join(", "));
        self.sections.keys().next().map_or(Ok(()), |section| {
            Err(format!("{path}: unknown section `{section}`, expected one of {platforms}"))
        })
    }
}

fn print_exports(variables: &[(String, String)]) -> io::Result<()> {
    let quote = |value: &str| value.replace('\'', r"'\''");
    let lines = variables.iter().map(|(name, value)| format!("export {name}='{}'\n", quote(value)));
    // In one write, so that a reader never sees only some of them.
    io::stdout().write_all(lines.collect::<String>().as_bytes())?;
    io::stdout().flush()
}

/// Keeps serving until the command has ended, so that an interrupted one can finish its requests.
#[cfg(unix)]
async fn supervise(mut command: Command) -> io::Result<ExitStatus> {
    use rustix::process::{Pid, Signal, kill_process};
    use tokio::signal::unix::{SignalKind, signal};

    // Ctrl-C reaches the command from the terminal. Passing it on as well would count as a second.
    let _interrupts = signal(SignalKind::interrupt())?;
    let mut terminations = signal(SignalKind::terminate())?;
    let mut child: Child = command.spawn()?;
    loop {
        tokio::select! {
            status = child.wait() => return status,
            _ = terminations.recv() => {
                if let Some(pid) = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
                    // It may have just ended, which the next turn finds out.
                    let _ = kill_process(pid, Signal::TERM);
                }
            }
        }
    }
}

#[cfg(not(unix))]
async fn supervise(mut command: Command) -> io::Result<ExitStatus> {
    let mut child: Child = command.spawn()?;
    child.wait().await
}

/// As a shell reports it: 128 and the signal's number for a command that was killed.
fn status_code(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return (128 + signal) as u8;
    }
    status.code().and_then(|code| code.try_into().ok()).unwrap_or(1)
}
