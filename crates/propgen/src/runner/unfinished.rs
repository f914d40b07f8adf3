//! Keeps the seed of a run that never ends: its process aborts, or is killed while a case hangs.
//!
//! While a run lasts, a locked file beside the test program holds its seed. The next run that finds
//! the file unlocked takes that seed. An abort also prints how to replay it, and marks the file, so
//! that the next run isolates its cases and can shrink and save the one at fault.

use std::env;
use std::ffi::c_int;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, Once, PoisonError};

use super::{Identity, Runner, process};
use crate::{Seed, lock};

const ABORTED: &str = " aborted";

static RUNNING: Mutex<Vec<Arc<Notice>>> = Mutex::new(Vec::new());

thread_local! {
    /// The address of the notice of this thread's run.
    static OWN: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

struct Notice {
    text: String,
    file: Option<(PathBuf, File)>,
}

/// A run that is under way.
pub(super) struct Unfinished {
    notice: Arc<Notice>,
    outer: usize,
}

impl Unfinished {
    /// Takes the seed of an unfinished run, if there is one, and isolates `runner` if that aborted.
    pub fn start(runner: &mut Runner, identity: &Identity, seed: &mut Seed) -> Self {
        let mut file = runner.saves.then(|| open(identity)).flatten();
        if let Some((_, file)) = &mut file {
            let mut earlier = String::new();
            _ = file.read_to_string(&mut earlier);
            if let Ok(earlier_seed) = earlier.trim_end_matches(ABORTED).parse() {
                *seed = earlier_seed;
                let name = &identity.name;
                _ = writeln!(
                    io::stderr(),
                    "propgen: the last run of {name} did not end, so this one has its seed, {seed}"
                );
            }
            if earlier.ends_with(ABORTED) && identity.is_test {
                *runner = runner.clone().isolate();
            }
            _ = file.rewind().and_then(|()| file.write_all(seed.to_string().as_bytes()));
        }
        let text = format!(
            "\npropgen: the process aborted while {} ran. To shrink and save the case:\n\
             replay: PROPGEN_SEED={seed} PROPGEN_ISOLATE=on {}\n",
            identity.name,
            identity.command(),
        );
        let notice = Arc::new(Notice { text, file });
        static HANDLER: Once = Once::new();
        HANDLER.call_once(|| process::on_abort(last_words));
        RUNNING.lock().unwrap_or_else(PoisonError::into_inner).push(Arc::clone(&notice));
        Self { outer: OWN.replace(Arc::as_ptr(&notice).addr()), notice }
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        OWN.set(self.outer);
        RUNNING
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .retain(|it| !Arc::ptr_eq(it, &self.notice));
        if let Some((path, _)) = &self.notice.file {
            _ = fs::remove_file(path);
        }
    }
}

/// `None` if the program is not where Cargo builds tests, or if the property is running elsewhere.
fn open(identity: &Identity) -> Option<(PathBuf, File)> {
    let program = env::current_exe().ok().filter(|it| it.with_file_name("").ends_with("deps"))?;
    let directory = program.with_extension("propgen");
    fs::create_dir_all(&directory).ok()?;
    let path = directory.join(&identity.name);
    let file =
        File::options().read(true).write(true).create(true).truncate(false).open(&path).ok()?;
    lock::try_lock(&file).then_some((path, file))
}

extern "C" fn last_words(_: c_int) {
    if let Ok(running) = RUNNING.try_lock() {
        // A thread that runs no property may work for any of them.
        for notice in running.iter() {
            if OWN.get() == 0 || OWN.get() == Arc::as_ptr(notice).addr() {
                // This lock is reentrant, and any other thread that holds it runs on.
                _ = io::stderr().write_all(notice.text.as_bytes());
                if let Some((_, file)) = &notice.file {
                    _ = (&*file).write_all(ABORTED.as_bytes());
                }
            }
        }
    }
    process::resume_abort();
}
