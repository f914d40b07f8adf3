//! What a job learns from outside its inputs: settings, variables and the time. Each has a fixed
//! answer, and `Harness.scala` gives the same one on real Spark.

use super::files::Written;
use super::{Eval, Generator, Invocation, Machine, TableKind, Value, throw};
use natsym_core::scalar::{Num, Op, Prim};

/// Noon on 2024-01-15 in UTC, in milliseconds.
const NOW: i64 = 1_705_320_000_000;

#[derive(Default)]
pub struct Environment<'p> {
    /// Spark's settings and the system's properties that the job has set, the latest last.
    settings: Vec<(String, Value<'p>)>,
    pub clock_readings: i64,
    pub random: Generator,
    /// The paths whose existence the job has asked about, and a bit for each that exists.
    pub asked: Vec<String>,
    pub existing: u32,
    pub written: Vec<Written>,
}

impl<'p> Machine<'p> {
    /// The clock, which moves a second each time that it is read.
    pub(super) fn now(&mut self) -> i64 {
        self.environment.clock_readings += 1;
        self.recorder.loosen();
        NOW + 1000 * self.environment.clock_readings
    }

    /// Sets or reads a setting, if that is what is asked.
    pub fn setting(&mut self, invocation: &Invocation<'p>) -> Eval<'p, Option<Value<'p>>> {
        let site = invocation.site;
        let Some((Some(key), rest)) =
            invocation.args.split_first().map(|(key, rest)| (key.prim(), rest))
        else {
            return Ok(None);
        };
        let (key, rest) = match invocation.name {
            "setAppName" | "appName" => ("spark.app.name".into(), &invocation.args[..]),
            "setMaster" | "master" => ("spark.master".into(), &invocation.args[..]),
            _ => (key.to_string(), rest),
        };
        if key == "textinputformat.record.delimiter" {
            return Err(super::unsupported("rows that are not lines", site));
        }
        let value = match &*key {
            "line.separator" => Some("\n".into()),
            "file.separator" => Some("/".into()),
            "user.dir" | "user.home" => Some(".".into()),
            _ => self.environment.settings.iter().rfind(|it| it.0 == key).map(|it| it.1.clone()),
        };
        Ok(Some(match (invocation.name, value, rest) {
            (
                "set" | "setProperty" | "config" | "setAppName" | "setMaster" | "appName"
                | "master",
                _,
                [new],
            ) => {
                let new = self.show(new, site)?.into();
                self.environment.settings.push((key, new));
                return Ok(None);
            }
            ("contains", value, []) => value.is_some().into(),
            ("getOption", value, []) => Value::option(value),
            ("get" | "getProperty", Some(value), _) => value,
            (name, Some(Value::Scalar(text)), [_]) if let Some(kind) = name.strip_prefix("get") => {
                self.op(Num::named(kind).map_or(Op::ParseBool, Op::Parse), &[text], site)?.into()
            }
            (name, None, [Value::Scalar(default)]) if let Some(kind) = name.strip_prefix("get") => {
                let cast = Num::named(kind).and_then(|num| default.value.cast(num));
                cast.map_or(default.clone().into(), Value::from)
            }
            ("getProperty", None, []) if !key.starts_with("java.") && !key.starts_with("os.") => {
                Prim::Null.into()
            }
            ("get", None, []) => return Err(throw("NoSuchElementException", key, site)),
            (name, ..) if name.starts_with("get") => return Err(invocation.unknown("SparkConf")),
            _ => return Ok(None),
        }))
    }

    /// The functions of `System` and `sys`.
    pub(super) fn system_function(&mut self, owner: &str, invocation: &Invocation<'p>) -> Eval<'p> {
        let site = invocation.site;
        Ok(match (invocation.name, &invocation.args[..]) {
            ("error", [message]) => {
                let message = self.show(message, site)?.value.to_string();
                return Err(throw("RuntimeException", message, site));
            }
            ("exit", status) => {
                let status = status.first().and_then(Value::prim).and_then(Prim::whole);
                return Err(Box::new(super::Stop::Exit(status.unwrap_or(0), site)));
            }
            ("currentTimeMillis", []) => self.now().into(),
            ("nanoTime", []) => (self.now() * 1_000_000).into(),
            ("lineSeparator", []) => "\n".into(),
            ("getenv", [_]) => Prim::Null.into(),
            ("env" | "props", []) => {
                let is_seen = invocation.name == "props";
                let settings = self.environment.settings.iter().filter(|_| is_seen);
                let pairs =
                    settings.map(|(key, value)| Value::pair(key.clone().into(), value.clone()));
                self.table(TableKind::Mutable, false, pairs.collect(), site)?
            }
            ("getProperty" | "setProperty", _) => {
                self.setting(invocation)?.unwrap_or(Prim::Null.into())
            }
            ("gc", []) | ("clearProperty", [_]) => Value::unit(),
            _ => return Err(invocation.unknown(owner)),
        })
    }
}
