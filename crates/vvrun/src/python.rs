//! The Python interpreter, and the helper process that runs a suite's `skipif` and plug-ins.
//! Neither is started until something needs it.

use std::collections::{BTreeMap, HashMap};
use std::env;
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, OnceLock};

use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use crate::sync::lock;
use crate::{files, support, time};

const HELPER: &str = include_str!("../python/helper.py");

/// Keeps the current directory's files from standing in for the standard library.
const START: &str = "import sys; sys.path[:] = filter(None, sys.path); exec(sys.argv.pop(1))";

/// The time that a `skipif` expression has, besides its imports.
const SKIPIF_SECONDS: f64 = 4.0;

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

    pub fn set(&mut self, name: &str, value: impl ToString) {
        self.0.insert(name.to_owned(), Some(value.to_string()));
    }

    /// Sets a variable that the user has not.
    pub fn default_to(&mut self, name: &str, value: &str) {
        if self.get(name).is_none() {
            self.set(name, value);
        }
    }

    pub fn remove(&mut self, name: &str) {
        self.0.insert(name.to_owned(), None);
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
    /// Where modules are found, besides the usual places.
    path: Vec<String>,
    arguments: Vec<String>,
    keeps_stdout_clean: bool,
    helper: Mutex<Option<Helper>>,
    support: Option<tempfile::TempDir>,
    hooks: Vec<String>,
    environment: Mutex<Environment>,
    conditions: Mutex<HashMap<String, Result<bool, String>>>,
}

impl Python {
    /// Plug-ins see `arguments` as the command line.
    pub fn new(arguments: &[String], keeps_stdout_clean: bool) -> Self {
        let on_path = |name: &str| {
            let found = files::on_path(name, &env::var("PATH").ok()?)?;
            std::path::absolute(found).ok()?.into_os_string().into_string().ok()
        };
        let chosen = env::var("VVRUN_PYTHON").ok().filter(|it| !it.is_empty());
        let program = chosen.or_else(|| on_path("python3")).or_else(|| on_path("python"));
        Self {
            program: program.unwrap_or_else(|| "python3".to_owned()),
            executable: OnceLock::new(),
            path: Vec::new(),
            arguments: arguments.to_vec(),
            keeps_stdout_clean,
            helper: Mutex::default(),
            support: None,
            hooks: Vec::new(),
            environment: Mutex::default(),
            conditions: Mutex::default(),
        }
    }

    /// Imports a `vvtest_bootstrap.py`, unless the path is empty.
    pub fn bootstrap(&mut self, path: &str) -> Result<()> {
        if path.is_empty() {
            return Ok(());
        }
        self.call("load", json!([[files::parent(path)], "vvtest_bootstrap"])).map(|_: Json| ())
    }

    /// Imports the plug-ins, if there are any.
    pub fn load(&mut self, config_dirs: &[String]) -> Result<()> {
        const MODULES: [&str; 2] = ["idplatform", "vvtest_user_plugin"];
        self.path = config_dirs.to_vec();
        let has = |name: &str| config_dirs.iter().any(|it| Path::new(it).join(name).exists());
        let is_running = lock(&self.helper).is_some();
        if is_running || MODULES.iter().any(|it| has(it) || has(&format!("{it}.py"))) {
            // Plug-ins may import the helper modules before there is a results directory.
            let directory = self.support.insert(tempfile::tempdir()?).path();
            support::install(directory)?;
            self.path.push(files::text(directory)?.to_owned());
            self.hooks = self.call("load", json!([self.path, MODULES[1], MODULES[0]]))?;
        }
        Ok(())
    }

    /// `sys.version` and `sys.version_info`, if there is an interpreter.
    pub fn version(&self) -> Option<(String, Json)> {
        let code = "import json, sys; print(json.dumps([sys.version, list(sys.version_info)]))";
        let mut command = Command::new(&self.program);
        let output = command.args(["-I", "-S", "-c", code]).stdin(Stdio::null()).output();
        serde_json::from_slice(&output.ok()?.stdout).ok()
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
        let variable = "VVRUN_SKIPIF_TIMEOUT";
        let limit = env::var(variable).map_or(Ok(SKIPIF_SECONDS), |it| time::parse_seconds(&it));
        let limit = limit.map_err(|it| anyhow!("{variable}: {it}"))?.max(0.0);
        let evaluate = || {
            self.call("skipif", json!([self.path, expression, limit]))
                .map_err(|it| format!("{it:#}"))
        };
        let mut conditions = lock(&self.conditions);
        let known = conditions.entry(expression.to_owned()).or_insert_with(evaluate);
        known.clone().map_err(|it| anyhow!(it))
    }

    /// The result of a hook, or `None` if it is not defined.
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
        let (ours, theirs) = UnixStream::pair()?;
        let mut command = Command::new(&self.program);
        command
            .args(["-c", START, HELPER])
            .arg(json!(self.arguments).to_string())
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
