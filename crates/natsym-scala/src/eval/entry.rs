//! Finds where a job starts, and runs it from there.

use std::mem;

use testkit_model::Diagnostic;

use super::value::{Function, Item};
use super::{Eval, Machine, Native, SeqKind, Stop, Value, unsupported};
use crate::ir::{Class, ClassKind, Method, Program, Site};
use natsym_core::scalar::{Op, RowId, Term};
use natsym_core::subject::Thrown;
use natsym_core::trace::Fate;
use natsym_core::{Error, ErrorKind};
use natsym_core::{Input, Run, Settings};

pub const ARGUMENTS: usize = usize::MAX;

/// What counts as a job's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputMode {
    /// The RDD that it returns, or else what it prints, saves and returns.
    Printed,
    /// It shows nothing, so the values of its actions count too.
    Collected,
    /// It runs no action, so the last RDD that it defines counts too.
    LastRdd,
}

#[derive(Clone, Debug)]
pub struct Entry {
    /// An index into [`Program::classes`].
    pub class: usize,
    /// `None` for the body of an `App`.
    pub method: Option<Site>,
    /// The values of `main`'s arguments, or of a method's plain parameters.
    pub args: Vec<String>,
    /// A bit for each path that the job asks about, in order, which is set if the path exists.
    pub existing: u32,
    pub mode: OutputMode,
    /// The arguments are terms too: the rows of the table [`ARGUMENTS`].
    pub traces_args: bool,
}

impl Entry {
    /// The method `name`, or else `execute`, `main` or the body of an `App`.
    pub fn find(program: &Program, name: Option<&str>) -> Result<Self, Error> {
        let of_kind = |kind| {
            program
                .classes
                .iter()
                .enumerate()
                .filter(move |(_, it)| it.site.file == 0 && it.kind == kind)
        };
        let own = || of_kind(ClassKind::Object).chain(of_kind(ClassKind::Class));
        let entry = |class, method| Self {
            class,
            method,
            args: Vec::new(),
            existing: 0,
            mode: OutputMode::Printed,
            traces_args: false,
        };
        let method = |wanted: &str| {
            let (owner, wanted) =
                wanted.rsplit_once('.').map_or((None, wanted), |(owner, name)| (Some(owner), name));
            own()
                .filter(|(_, class)| owner.is_none_or(|owner| owner.ends_with(&class.name)))
                .find_map(|(index, class)| {
                    let own = class.methods().find(|it| it.name == wanted);
                    let is_object = class.kind == ClassKind::Object;
                    let method = own.or_else(|| {
                        program.all_methods(class).find(|it| is_object && it.name == wanted)
                    });
                    method.map(|method| entry(index, Some(method.site)))
                })
        };
        let app = |wanted: Option<&str>| {
            let mut apps = own().filter(|(_, class)| {
                program.lineage(class).iter().flat_map(|it| &it.parents).any(|it| it == "App")
            });
            apps.find(|(_, class)| wanted.is_none_or(|it| it == class.name))
                .map(|(index, _)| entry(index, None))
        };
        let found = match name {
            Some(name) => method(name).or_else(|| method(&format!("{name}.main"))).or_else(|| {
                app(Some(name.trim_end_matches(".main").rsplit('.').next()?)
                    .filter(|_| name != "main"))
            }),
            None => {
                let is_fed = |entry: &Self| {
                    let params =
                        entry.method(program).into_iter().flat_map(|it| it.lists.iter().flatten());
                    params
                        .filter(|it| it.ty.name == "RDD")
                        .flat_map(|it| &it.ty.args)
                        .all(|row| row.name == "String")
                };
                let main = || method("main").or_else(|| app(None));
                method("execute").filter(is_fed).or_else(main).or_else(|| method("execute"))
            }
        };
        found.ok_or_else(|| {
            let file = &program.files[0].name;
            let methods: Vec<_> =
                own().flat_map(|(_, class)| class.methods()).map(|it| &*it.name).collect();
            let mut fault = match name {
                Some(name) => Diagnostic::error(format!("{file} has no method `{name}`"))
                    .suggest(name, &methods),
                None => Diagnostic::error(format!(
                    "{file} has no `execute`, no `main` and no object that extends `App`"
                )),
            };
            if !methods.is_empty() {
                fault =
                    fault.help(format!("name one of these with --entry: {}", methods.join(", ")));
            }
            Error::new(ErrorKind::Job, fault, "", "")
        })
    }

    pub fn class<'p>(&self, program: &'p Program) -> &'p Class {
        &program.classes[self.class]
    }

    pub fn method<'p>(&self, program: &'p Program) -> Option<&'p Method> {
        program.all_methods(self.class(program)).find(|method| Some(method.site) == self.method)
    }

    /// The error is what natsym does not support, and where.
    pub fn run(
        &self,
        program: &Program,
        input: &Input,
        settings: Settings,
    ) -> Result<Run, (String, Site)> {
        let mut machine = Machine::new(program, input, settings);
        machine.environment.existing = self.existing;
        let whole = self.class(program).site;
        let (mut crash, mut cut) = (None, None);
        match machine.start(self).map_err(|stop| *stop) {
            Ok(()) | Err(Stop::Exit(0, _) | Stop::Return(..)) => {
                machine.recorder.end(Fate::Finished, whole)
            }
            Err(Stop::Exit(status, site)) => {
                crash =
                    Some(Thrown { class: "exit".into(), message: format!("status {status}"), site })
            }
            Err(Stop::Break(_) | Stop::Enough) => {
                crash = Some(Thrown {
                    class: "BreakControl".into(),
                    message: String::new(),
                    site: whole,
                })
            }
            Err(Stop::Throw(exception, site)) => crash = Some(describe(&exception, site)),
            Err(Stop::Cut(site)) => cut = Some(site),
            Err(Stop::Unsupported(what, site)) => return Err((what, site)),
        }
        crash.iter().for_each(|crash| machine.recorder.end(Fate::Crash, crash.site));
        cut.iter().for_each(|&site| machine.recorder.end(Fate::Cut, site));
        Ok(Run {
            output: machine.output(),
            saved: mem::take(&mut machine.saved),
            crash,
            rival_crashes: machine
                .tasks
                .rival_crashes
                .iter()
                .map(|it| describe(it, whole).class)
                .collect(),
            cut,
            opened: mem::take(&mut machine.opened),
            actions: machine.actions,
            paths_asked: machine.environment.asked.len(),
            reads_clock: machine.environment.clock_readings > 0,
            ..machine.recorder.finish()
        })
    }
}

fn describe(exception: &Value<'_>, site: Site) -> Thrown {
    match exception {
        Value::Native(native)
            if let Native::Exception { class, message, cause, .. } = &**native =>
        {
            match cause {
                Some(cause) if *class == "SparkException" => describe(cause, site),
                _ => Thrown {
                    class: (*class).into(),
                    message: message.value.text().unwrap_or("").into(),
                    site,
                },
            }
        }
        _ => Thrown { class: exception.type_name(), message: String::new(), site },
    }
}

impl<'p> Machine<'p> {
    fn start(&mut self, entry: &Entry) -> Eval<'p, ()> {
        let (class, root) = (entry.class(self.program), self.root.clone());
        let site = class.site;
        let term = |(index, arg): (usize, &String)| match entry.traces_args {
            true => Term::row(RowId { table: ARGUMENTS, index }, (**arg).into()),
            false => (**arg).into(),
        };
        let terms = Vec::from_iter(entry.args.iter().enumerate().map(term));
        let args = self.seq(SeqKind::Array, terms.iter().cloned().map(Value::from).collect());
        self.args = args.clone();
        let mut plain = terms.into_iter();
        let mut supply = |machine: &mut Self, params: &'p [crate::ir::Param]| {
            let given = params.iter().take_while(|param| param.default.is_none());
            let values = given.map(|param| match (&*param.ty.name, param.ty.args.first().map(|it| &*it.name)) {
                ("RDD", Some("String")) => {
                    machine.opened.push(param.name.clone());
                    Ok(machine.text_rdd(machine.opened.len() - 1, site))
                }
                ("Array", Some("String")) => Ok(args.clone()),
                (name @ ("SparkContext" | "SparkSession"), _) => Ok(Value::Library(name)),
                ("String", _) if let Some(text) = plain.next() => {
                    machine.recorder.loosen();
                    Ok(text.into())
                }
                (_, None) if let (Some(num), Some(text)) = (param.ty.num(), plain.next()) => {
                    machine.recorder.loosen();
                    machine.op(Op::Parse(num), &[text], site).map(Value::from)
                }
                _ => {
                    let what = format!("the entry's parameter `{}`: it takes `RDD[String]`, a context, strings and numbers", param.name);
                    Err(unsupported(what, entry.method.unwrap_or(site)))
                }
            });
            values.collect::<Eval<'p, Vec<_>>>()
        };
        let mut returned = Value::unit();
        if let Some(method) = entry.method(self.program) {
            let owner = match class.kind {
                ClassKind::Object => self.object(class, &root)?,
                _ => {
                    let args = supply(self, &class.params)?;
                    self.instantiate(class, &root, args.into(), site)?
                }
            };
            let Value::Object(owner) = owner else { return Ok(()) };
            let lists = method.lists.iter().map(|list| supply(self, list).map(Into::into));
            let lists = lists.collect::<Eval<'p, _>>()?;
            returned = self.invoke(method, [&owner, &owner], lists, site)?;
        } else {
            self.declare(&root, "args", Item::Value(args.clone()));
            self.object(class, &root)?;
        }
        match (&returned, entry.mode) {
            (Value::Rdd(_), _) => {}
            (_, OutputMode::Collected) => {
                mem::take(&mut self.collected)
                    .iter()
                    .try_for_each(|value| self.print_rows(value, site))?;
                return Ok(());
            }
            (_, OutputMode::LastRdd) if let Some(rdd) = self.last_rdd.take() => {
                return self.print_rows(&rdd, site);
            }
            _ => return self.print_rows(&returned, site),
        }
        self.recorder.discard_outputs();
        let rows = self.elements(&returned, site)?;
        self.printed.clear();
        self.tasks.printed_earlier = 0;
        rows.iter().try_for_each(|row| self.print_line(row, site))
    }

    /// The lines that it printed, and then those of each file that it wrote.
    fn output(&self) -> Vec<String> {
        let files = self.environment.written.iter().map(|file| &file.flushed);
        let texts = [&self.printed].into_iter().chain(files);
        texts.flat_map(|text| text.lines()).map(str::to_owned).collect()
    }

    /// Prints a result: each element of a collection, or the value alone.
    fn print_rows(&mut self, result: &Value<'p>, site: Site) -> Eval<'p, ()> {
        match result {
            Value::Rdd(_) | Value::Seq(_) | Value::Table(_) => {
                self.elements(result, site)?.iter().try_for_each(|row| self.print_line(row, site))
            }
            Value::Function(function) if matches!(**function, Function::Builtin(..)) => Ok(()),
            Value::Library(_) => Ok(()),
            _ if result.prim() == Some(&natsym_core::scalar::Prim::Unit) => Ok(()),
            _ => self.print_line(result, site),
        }
    }
}
