//! The Python interpreter, and the helper process that runs a suite's `skipif` and plug-ins.
//! Neither is started until something needs it.

use std::collections::{BTreeMap, HashMap};
use std::env;
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, OnceLock};

use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use crate::exec::{lock, support};
use crate::files;

const HELPER: &str = include_str!("../python/helper.py");

/// Keeps the current directory's files from standing in for the standard library.
const START: &str = "import sys; sys.path[:] = filter(None, sys.path); exec(sys.argv.pop(1))";

/// Changes to the environment. `None` removes a variable.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Environment(pub BTreeMap<String, Option<String>>);

impl Environment {
    pub fn apply(&self, command: &mut Command) {
        for (name, value) in &self.0 {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
    }

    /// A variable's value after the changes.
    pub fn get(&self, name: &str) -> Option<String> {
        self.0.get(name).cloned().unwrap_or_else(|| env::var(name).ok())
    }
}

struct Helper {
    process: Child,
    channel: BufReader<UnixStream>,
}

impl Drop for Helper {
    fn drop(&mut self) {
        // The end of its input lets the plug-in's exit handlers run.
        let _ = self.channel.get_ref().shutdown(std::net::Shutdown::Both);
        let _ = self.process.wait();
    }
}

pub struct Python {
    /// The interpreter as `PATH` gives it, which may be a wrapper.
    program: String,
    executable: OnceLock<Option<String>>,
    config_dirs: Vec<String>,
    arguments: Vec<String>,
    keeps_stdout_clean: bool,
    helper: Mutex<Option<Helper>>,
    support: OnceLock<tempfile::TempDir>,
    hooks: Vec<String>,
    environment: Mutex<Environment>,
    conditions: Mutex<HashMap<String, bool>>,
}

impl Python {
    /// Loads the plug-ins, if there are any. They see `arguments` as the command line.
    pub fn new(
        config_dirs: &[String],
        arguments: &[String],
        keeps_stdout_clean: bool,
    ) -> Result<Self> {
        let on_path = |name: &str| {
            let path = env::var_os("PATH")?;
            let found = env::split_paths(&path)
                .map(|it| it.join(name))
                .find(|it| files::is_executable(it))?;
            std::path::absolute(found).ok()?.into_os_string().into_string().ok()
        };
        let chosen = env::var("VVRUN_PYTHON").ok().filter(|it| !it.is_empty());
        let program = chosen.or_else(|| on_path("python3")).or_else(|| on_path("python"));
        let mut python = Self {
            program: program.unwrap_or_else(|| "python3".to_owned()),
            executable: OnceLock::new(),
            config_dirs: config_dirs.to_vec(),
            arguments: arguments.to_vec(),
            keeps_stdout_clean,
            helper: Mutex::default(),
            support: OnceLock::new(),
            hooks: Vec::new(),
            environment: Mutex::default(),
            conditions: Mutex::default(),
        };
        let has = |name| config_dirs.iter().any(|it| Path::new(it).join(name).is_file());
        let bootstrap = env::current_exe().ok().map(|it| it.with_file_name("vvtest_bootstrap.py"));
        let bootstrap: Option<PathBuf> = bootstrap.filter(|it| it.is_file());
        if bootstrap.is_some() || has("vvtest_user_plugin.py") || has("idplatform.py") {
            python.hooks = python.call("load", json!([bootstrap]))?;
        }
        Ok(python)
    }

    pub fn program(&self) -> &str {
        &self.program
    }

    /// The interpreter behind any wrapper, such as pyenv's, that would slow down every test.
    pub fn executable(&self) -> &str {
        let find = || {
            let mut command = Command::new(&self.program);
            command.args(["-S", "-c", "import sys; print(sys.executable)"]).stdin(Stdio::null());
            let found = String::from_utf8(command.output().ok()?.stdout).ok()?;
            Some(found.trim_end().to_owned()).filter(|it| Path::new(it).is_file())
        };
        // A site's own wrapper may set up the environment, so only version managers' are passed by.
        let is_shim = self.program.contains("/shims/");
        is_shim
            .then(|| self.executable.get_or_init(find).as_deref())
            .flatten()
            .unwrap_or(&self.program)
    }

    fn missing(&self) -> String {
        format!("cannot start `{}`; install Python 3 or set VVRUN_PYTHON", self.program)
    }

    pub fn has_hook(&self, name: &str) -> bool {
        self.hooks.iter().any(|hook| hook == name)
    }

    /// What the plug-ins have changed so far.
    pub fn environment(&self) -> Environment {
        lock(&self.environment).clone()
    }

    /// The truth of a `skipif` expression.
    pub fn holds(&self, expression: &str) -> Result<bool> {
        if let Some(&known) = lock(&self.conditions).get(expression) {
            return Ok(known);
        }
        let holds = self.call("skipif", json!([expression]))?;
        lock(&self.conditions).insert(expression.to_owned(), holds);
        Ok(holds)
    }

    /// The result of a hook, or `None` if it is not defined or raises.
    pub fn hook<T: DeserializeOwned>(
        &self,
        name: &str,
        arguments: impl FnOnce() -> Json,
    ) -> Result<Option<T>> {
        if self.has_hook(name) { self.call(name, arguments()) } else { Ok(None) }
    }

    /// Calls a function of `helper.py`.
    pub fn call<T: DeserializeOwned>(&self, function: &str, arguments: Json) -> Result<T> {
        #[derive(Deserialize)]
        struct Reply {
            value: Json,
            error: Option<String>,
            environment: Environment,
        }

        let mut slot = lock(&self.helper);
        let helper = match &mut *slot {
            Some(helper) => helper,
            None => slot.insert(self.start()?),
        };
        let mut line = String::new();
        let request = format!("{}\n", json!([function, arguments]));
        let exchange = helper.channel.get_mut().write_all(request.as_bytes());
        if exchange.and_then(|()| helper.channel.read_line(&mut line)).unwrap_or(0) == 0 {
            if self.hooks.is_empty() {
                *slot = None;
            }
            bail!("the Python helper ended during `{function}`");
        }
        let reply: Reply = serde_json::from_str(&line)?;
        *lock(&self.environment) = reply.environment;
        match reply.error {
            Some(error) => Err(anyhow!(error)),
            None => serde_json::from_value(reply.value)
                .with_context(|| format!("`{function}` gave a value of the wrong type")),
        }
    }

    fn start(&self) -> Result<Helper> {
        let mut path = self.config_dirs.clone();
        if !path.is_empty() {
            // Plug-ins may import the helper modules before there is a results directory.
            let directory = tempfile::tempdir()?;
            let directory = self.support.get_or_init(|| directory).path();
            support::install(directory)?;
            path.push(files::text(directory)?.to_owned());
        }
        let (ours, theirs) = UnixStream::pair()?;
        let mut command = Command::new(&self.program);
        command
            .args(["-c", START, HELPER])
            .arg(json!([path, self.arguments]).to_string())
            .stdin(OwnedFd::from(theirs));
        if self.keeps_stdout_clean {
            command.stdout(io::stderr());
        }
        Ok(Helper {
            process: command.spawn().with_context(|| self.missing())?,
            channel: BufReader::new(ours),
        })
    }
}
