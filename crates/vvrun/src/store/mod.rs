//! The results directory, and the formats kept in it.

mod journal;
pub mod list;
pub mod past;
pub mod permissions;
pub mod saved;

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use crate::files;
use crate::layout::{MARKER, STATE};
use crate::settings::Settings;

pub use journal::{History, Journal, Outcome, Stored, Tail};

/// The marker's first line, which says that the directory is ours, and in which layout.
const OWNER: &str = "VVRUN_LAYOUT=";
const LAYOUT: &str = "1";

/// Where a results directory, which may not exist yet, keeps its digests.
pub fn digests(results: &Path) -> PathBuf {
    results.join(STATE).join("digests")
}

/// One run's hold on a results directory.
pub struct Lock {
    run: File,
    /// The watchdog shares this one, so the next run waits until a killed run's tests are gone.
    pub tests: File,
}

/// A results directory that vvrun has marked as its own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Results {
    /// Absolute, and without links.
    pub root: PathBuf,
    /// Whether users reach it through a link, so that paths out of it should be absolute.
    pub is_mirrored: bool,
}

impl Results {
    /// The results directory at `path`, if there is one.
    pub fn existing(path: &Path) -> Result<Option<Self>> {
        let Ok(marker) = fs::read_to_string(path.join(MARKER)) else { return Ok(None) };
        let Some(layout) = marker.lines().find_map(|line| line.strip_prefix(OWNER)) else {
            return Ok(None);
        };
        ensure!(layout == LAYOUT, "{} was made by a newer vvrun", path.display());
        Ok(Some(Self { root: path.canonicalize()?, is_mirrored: path.is_symlink() }))
    }

    /// The results directory that the current one is inside. A test that runs vvrun itself does not
    /// count as inside its own.
    pub fn around_here() -> Result<Option<Self>> {
        let outer = env::var_os("VVTEST_TEST_ROOT").map(PathBuf::from);
        let here = env::current_dir().context("cannot find the current directory")?;
        let mut candidates = here.ancestors().take_while(|it| Some(*it) != outer.as_deref());
        candidates.find_map(|it| Self::existing(it).transpose()).transpose()
    }

    /// The results directory at `path`, made and marked if need be, under `mirror` if that is given.
    /// A directory that holds anything else is refused.
    pub fn create(path: &Path, mirror: Option<&Path>, settings: &Settings) -> Result<Self> {
        if let Some(mirror) = mirror {
            link_to_mirror(path, mirror, settings)?;
        }
        let cannot_make = || format!("cannot make {}", path.display());
        fs::create_dir_all(path).with_context(cannot_make)?;
        let entries = fs::read_dir(path)?
            .map(|it| it.map(|it| it.file_name()))
            .collect::<Result<Vec<_>, _>>()?;
        if let Some(results) = Self::existing(path)? {
            return Ok(results);
        }
        // The state directory comes first, so a run that was killed here has left only that.
        if entries.iter().any(|name| name != STATE) {
            let whose = if path.join(MARKER).exists() { "vvtest's results" } else { "other files" };
            bail!(
                "{} holds {whose}, and vvrun did not make it; move it away, or give another --run-dir",
                path.display()
            );
        }
        fs::create_dir_all(path.join(STATE)).with_context(cannot_make)?;
        let results = Self { root: path.canonicalize()?, is_mirrored: path.is_symlink() };
        files::text(&results.root)?;
        results.store_settings(settings)?;
        Ok(results)
    }

    pub fn state(&self, name: &str) -> PathBuf {
        self.root.join(STATE).join(name)
    }

    pub fn journal(&self) -> PathBuf {
        self.state("journal.jsonl")
    }

    pub fn list(&self) -> PathBuf {
        self.state("tests.jsonl")
    }

    /// Takes the directory for this run, until the lock is dropped or the process dies.
    pub fn lock(&self) -> Result<Lock> {
        for directory in ["support", "batch"] {
            self.make_directory(&format!("{STATE}/{directory}"))?;
        }
        let cannot_lock = || format!("cannot lock {}", self.root.display());
        let open = |name| {
            File::options()
                .create(true)
                .append(true)
                .open(self.state(name))
                .with_context(cannot_lock)
        };
        let lock = Lock { run: open("run.lock")?, tests: open("tests.lock")? };
        // A run that was killed just now may take a moment to let go.
        for _ in 0..50 {
            match lock.run.try_lock() {
                Ok(()) => return lock.tests.lock().map(|()| lock).with_context(cannot_lock),
                Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(20)),
                Err(TryLockError::Error(error)) => return Err(error).with_context(cannot_lock),
            }
        }
        bail!("another vvrun is running in {}; `vvrun -i` shows its progress", self.root.display())
    }

    pub fn store_settings(&self, settings: &Settings) -> Result<()> {
        let mut settings = settings.clone();
        settings.anchor(&self.root);
        let Json::Object(fields) = serde_json::to_value(settings)? else {
            unreachable!("a struct")
        };
        let lines: String = fields.iter().map(|(key, value)| format!("{key}={value}\n")).collect();
        let text = format!("{OWNER}{LAYOUT}\n{lines}");
        if fs::read_to_string(self.root.join(MARKER)).is_ok_and(|old| old == text) {
            return Ok(());
        }
        let draft = self.state(&format!("marker.{}", std::process::id()));
        let written = fs::write(&draft, text);
        let placed = written.and_then(|()| fs::rename(&draft, self.root.join(MARKER)));
        placed.with_context(|| format!("cannot write in {}", self.root.display()))
    }

    pub fn settings(&self) -> Result<Settings> {
        let text = fs::read_to_string(self.root.join(MARKER))?;
        let pairs = text.lines().filter_map(|line| line.split_once('='));
        let fields = pairs
            .filter_map(|(key, value)| Some((key.to_owned(), serde_json::from_str(value).ok()?)));
        let mut settings: Settings = serde_json::from_value(Map::from_iter(fields).into())?;
        settings.follow(&self.root);
        Ok(settings)
    }

    /// Removes every result. The journal goes first, so a result never outlives its files.
    pub fn wipe(&self) -> Result<()> {
        let mut doomed = vec![self.journal(), self.list()];
        for entry in fs::read_dir(&self.root)?.chain(fs::read_dir(self.state("batch"))?) {
            let path = entry?.path();
            if !path.ends_with(MARKER) && !path.ends_with(STATE) {
                doomed.push(path);
            }
        }
        doomed.iter().try_for_each(|it| {
            files::remove(it).with_context(|| format!("cannot remove {}", it.display()))
        })
    }

    /// Makes sure that `directory` under the root is a real one, reached through no link. Returns
    /// its path, and whether it is new.
    pub fn make_directory(&self, directory: &str) -> Result<(PathBuf, bool)> {
        let mut path = self.root.clone();
        let mut is_new = false;
        for part in directory.split('/') {
            path.push(part);
            let make = || {
                match fs::symlink_metadata(&path) {
                    Ok(found) if found.is_dir() => return Ok(false),
                    Ok(_) => fs::remove_file(&path)?,
                    Err(_) => {}
                }
                match fs::create_dir(&path) {
                    Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => Ok(false),
                    made => made.map(|()| true),
                }
            };
            is_new = make().with_context(|| format!("cannot make {}", path.display()))?;
        }
        Ok((path, is_new))
    }
}

fn link_to_mirror(path: &Path, mirror: &Path, settings: &Settings) -> Result<()> {
    let mirror = if mirror == Path::new("any") { scratch_space()? } else { mirror.to_owned() };
    let mirror = mirror.canonicalize().with_context(|| format!("-M {}", mirror.display()))?;
    let target = mirror.join(path.file_name().context("the results directory needs a name")?);
    Results::create(&target, None, settings)?;
    if path.canonicalize().ok().as_ref() == Some(&target) {
        return Ok(());
    }
    if path.is_symlink() && (!path.exists() || Results::existing(path)?.is_some()) {
        fs::remove_file(path)?;
    }
    path.parent().map(fs::create_dir_all).transpose()?;
    symlink(&target, path)
        .with_context(|| format!("-M cannot make {} a link; move it away", path.display()))
}

/// A directory of this user's on a scratch disk, with the current directory's path under it.
fn scratch_space() -> Result<PathBuf> {
    let user = env::var("USER").unwrap_or_else(|_| rustix::process::getuid().as_raw().to_string());
    let usual = ["/scratch", "/var/scratch", "/var/scratch1", "/var/scratch2"]
        .map(|it| Path::new(it).join(&user));
    let here = env::current_dir()?;
    let spaces = env::var_os("SCRATCH").map(PathBuf::from).into_iter().chain(usual);
    let spaces = spaces.filter(|it| it.parent().is_some_and(Path::is_dir));
    let mut spaces =
        spaces.map(|it| it.join("vvrun").join(here.strip_prefix("/").unwrap_or(&here)));
    spaces
        .find(|it| fs::create_dir_all(it).is_ok())
        .context("-M any found no scratch space; set SCRATCH, or name a directory")
}
