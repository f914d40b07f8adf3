//! The live display and Ctrl-C.

use std::{
    io::{self, IsTerminal},
    ops::ControlFlow,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use indicatif::{ProgressBar, ProgressStyle};
use pairwise_core::Progress;

use crate::exit::Exit;

/// Quicker runs show nothing.
const DELAY: Duration = Duration::from_millis(300);
const REFRESH: Duration = Duration::from_millis(100);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub struct Watcher {
    /// Only on a terminal.
    display: Option<Mutex<Display>>,
}

struct Display {
    start: Instant,
    due: Instant,
    time_limit: Option<Duration>,
    bar: Option<ProgressBar>,
}

impl Watcher {
    /// From here on, one Ctrl-C stops the search and a second ends the program.
    pub fn start(time_limit: Option<Duration>) -> Self {
        // Without a handler Ctrl-C still ends the program.
        let _ = ctrlc::set_handler(|| {
            if INTERRUPTED.swap(true, Ordering::Relaxed) {
                std::process::exit(Exit::Interrupted.code().into());
            }
        });
        let start = Instant::now();
        let display = Display { start, due: start + DELAY, time_limit, bar: None };
        Self { display: io::stderr().is_terminal().then(|| Mutex::new(display)) }
    }

    pub fn observe(&self, progress: Progress) -> ControlFlow<()> {
        if let Some(Ok(mut display)) = self.display.as_ref().map(Mutex::try_lock) {
            display.update(progress);
        }
        match INTERRUPTED.load(Ordering::Relaxed) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    }

    /// Clears the display and tells whether Ctrl-C was pressed.
    pub fn finish(self) -> bool {
        if let Some(bar) = self.display.and_then(|display| display.into_inner().ok()?.bar) {
            bar.finish_and_clear();
        }
        INTERRUPTED.load(Ordering::Relaxed)
    }
}

impl Display {
    fn update(&mut self, progress: Progress) {
        let now = Instant::now();
        if now < self.due {
            return;
        }
        self.due = now + REFRESH;
        let bar = self.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{spinner} {wide_msg}");
            let bar = ProgressBar::new_spinner().with_style(style.expect("the template is valid"));
            bar.enable_steady_tick(REFRESH);
            bar
        });
        let seconds = (now - self.start).as_secs();
        let bound = progress.lower_bound;
        bar.set_message(match (progress.rows, self.time_limit) {
            (None, _) => {
                format!("building the suite: {:.0}% after {seconds} s", progress.done * 100.0)
            }
            (Some(rows), None) => format!("{rows} rows after {seconds} s, lower bound {bound}"),
            (Some(rows), Some(limit)) => format!(
                "{rows} rows after {seconds} of {} s, lower bound {bound}; Ctrl-C prints them",
                limit.as_secs()
            ),
        });
    }
}
