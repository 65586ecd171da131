//! Shows a run's events: as bars on a terminal, and as plain lines elsewhere.

use std::collections::HashMap;
use std::io::IsTerminal;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::console::{Console, Manner};
use crate::backend::Verb;
use crate::documents::stream;
use crate::render::Tone;
use crate::sync::lock;
use crate::text::printable;
use crate::{Address, Event, Summary};

const TICK: Duration = Duration::from_millis(120);
const MOST_SPINNERS: usize = 12;
/// A download reports every few seconds, which would flood a log.
const PAUSE_BETWEEN_LINES: Duration = Duration::from_secs(10);

#[derive(Default)]
struct View {
    total: Option<ProgressBar>,
    spinners: HashMap<Address, ProgressBar>,
    last_line: HashMap<Address, (Instant, String)>,
    finished: Summary,
}

pub(super) struct Progress {
    console: Console,
    bars: Option<MultiProgress>,
    view: Mutex<View>,
}

impl Progress {
    pub(super) fn new(console: Console) -> Self {
        let target = ProgressDrawTarget::stdout();
        let has_bars = console.manner == Manner::Text
            && std::io::stdout().is_terminal()
            && !target.is_hidden();
        Self {
            console,
            bars: has_bars.then(|| MultiProgress::with_draw_target(target)),
            view: Mutex::default(),
        }
    }

    pub(super) fn finished(&self) -> Summary {
        lock(&self.view).finished
    }

    pub(super) fn print(&self, text: &str) {
        match &self.bars {
            Some(bars) => bars.suspend(|| self.console.print(text)),
            None => self.console.print(text),
        }
    }

    /// Takes the bars off the screen.
    pub(super) fn clear(&self) {
        let mut view = lock(&self.view);
        let total = view.total.take();
        view.spinners.drain().map(|(_, bar)| bar).chain(total).for_each(|bar| self.remove(&bar));
    }

    pub(super) fn show(&self, event: &Event) {
        match (self.console.manner, event) {
            (Manner::Stream, _) => self.console.emit(stream::event(event)),
            (Manner::Text, _) | (_, Event::WaitingForLock { .. } | Event::Warning(_)) => {
                self.draw(event)
            }
            (Manner::Document, _) => {}
        }
        let finished = &mut lock(&self.view).finished;
        *match event {
            Event::Imported { .. } => &mut finished.import,
            Event::Adopted { .. } => &mut finished.adopt,
            Event::Finished { verb: Verb::Create, .. } => &mut finished.add,
            Event::Finished { verb: Verb::Update, .. } => &mut finished.change,
            Event::Finished { verb: Verb::Delete, .. } => &mut finished.destroy,
            _ => return,
        } += 1;
    }

    fn draw(&self, event: &Event) {
        match event {
            Event::WaitingForLock { holder } if holder.who.is_empty() => {
                self.print("Waiting for the state lock...\n")
            }
            Event::WaitingForLock { holder } => self.print(&format!(
                "Waiting for the state lock, which {} has held since {}...\n",
                printable(&holder.who),
                printable(&holder.created)
            )),
            Event::Refreshing { objects: 1 } => {
                self.begin("Refreshing", 1, "Refreshing 1 object...\n\n")
            }
            Event::Refreshing { objects } => {
                self.begin("Refreshing", *objects, &format!("Refreshing {objects} objects...\n\n"))
            }
            Event::Refreshed { .. } => lock(&self.view).total.iter().for_each(|total| total.inc(1)),
            Event::Applying { operations: 0 } => {}
            Event::Applying { operations } => {
                self.print("\n");
                self.begin("Applying", *operations, "");
            }
            Event::Started { address, verb } => self.start(address, words(*verb).0),
            Event::Progress { address, message } => self.update(address, &printable(message)),
            Event::Finished { address, verb, elapsed } => {
                self.print(&format!(
                    "{address}: {} complete after {}\n",
                    words(*verb).1,
                    seconds(*elapsed)
                ));
            }
            Event::Failed { address, verb, elapsed } => {
                let text = format_args!(
                    "{address}: {} failed after {}",
                    words(*verb).1,
                    seconds(*elapsed)
                );
                self.print(&format!("{}\n", self.console.paint(Tone::Removed, text)));
            }
            Event::Imported { address, id } => {
                self.print(&format!("{address}: Import complete [id={}]\n", printable(id)));
            }
            Event::Adopted { address } => self.print(&format!("{address}: Adoption complete\n")),
            Event::Warning(warning) => self.print(&self.console.warning(warning)),
        }
        if let Event::Finished { address, .. } | Event::Failed { address, .. } = event {
            let mut view = lock(&self.view);
            view.last_line.remove(address);
            view.spinners.remove(address).iter().for_each(|spinner| self.remove(spinner));
            view.total.iter().for_each(|total| total.inc(1));
        }
    }

    fn begin(&self, title: &'static str, count: usize, plain: &str) {
        self.clear();
        let Some(bars) = &self.bars else { return self.print(plain) };
        let total =
            styled(ProgressBar::new(count as u64), "{prefix} [{bar:30}] {pos}/{len} {elapsed}");
        let total = bars.add(total.with_prefix(title));
        total.enable_steady_tick(TICK);
        lock(&self.view).total = Some(total);
    }

    fn start(&self, address: &Address, doing: &'static str) {
        let Some(bars) = &self.bars else { return self.print(&format!("{address}: {doing}...\n")) };
        let mut view = lock(&self.view);
        if view.spinners.len() < MOST_SPINNERS {
            let spinner =
                styled(ProgressBar::new_spinner(), "{spinner} {prefix} {elapsed} {wide_msg}");
            let spinner = bars
                .insert_from_back(1, spinner.with_prefix(address.to_string()).with_message(doing));
            spinner.enable_steady_tick(TICK);
            view.spinners.insert(address.clone(), spinner).iter().for_each(|old| self.remove(old));
        }
    }

    fn update(&self, address: &Address, message: &str) {
        let mut view = lock(&self.view);
        if let Some(spinner) = view.spinners.get(address) {
            return spinner.set_message(message.to_owned());
        }
        // Lines that differ only in their figures report the same thing.
        let subject: String = message.chars().filter(|c| c.is_alphabetic()).take(12).collect();
        let last = view.last_line.get(address);
        if last.is_none_or(|(at, about)| *about != subject || at.elapsed() >= PAUSE_BETWEEN_LINES) {
            view.last_line.insert(address.clone(), (Instant::now(), subject));
            self.print(&format!("{address}: {message}\n"));
        }
    }

    fn remove(&self, bar: &ProgressBar) {
        bar.finish_and_clear();
        self.bars.iter().for_each(|bars| bars.remove(bar));
    }
}

fn styled(bar: ProgressBar, template: &str) -> ProgressBar {
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    bar.set_draw_target(ProgressDrawTarget::hidden());
    bar.with_style(style.progress_chars("=> "))
}

fn words(verb: Verb) -> (&'static str, &'static str) {
    match verb {
        Verb::Create => ("Creating", "Creation"),
        Verb::Update => ("Modifying", "Modifications"),
        Verb::Delete => ("Destroying", "Destruction"),
    }
}

fn seconds(elapsed: Duration) -> humantime::FormattedDuration {
    humantime::format_duration(Duration::from_secs(elapsed.as_secs()))
}
