//! Paths, readers and writers. A file that is read is an input, and one that is written is output.

use super::{Eval, Invocation, Machine, Native, SeqKind, Value, unsupported};
use crate::ir::Site;
use crate::rdd::Execute;
use natsym_core::scalar::{Op, Prim, Term};

/// Java's writers pass on their text unasked once they hold this much.
const BUFFER: usize = 8192;

#[derive(Default)]
pub struct Written {
    pub flushed: String,
    pending: String,
}

#[derive(Clone)]
pub enum File<'p> {
    /// A `File`, a `Path`, a `URI` or a `URL`.
    Path(String),
    /// An iterator of the lines that are left.
    Reader(Value<'p>),
    /// A `StringReader`.
    Text(Term),
    /// An index into the written files.
    Writer { file: usize, is_buffered: bool },
}

impl File<'_> {
    pub fn is_path(&self) -> bool {
        matches!(self, Self::Path(_))
    }
}

fn file(file: File<'_>) -> Value<'_> {
    Value::native(Native::File(file))
}

fn as_file<'v, 'p>(value: &'v Value<'p>) -> Option<&'v File<'p>> {
    if let Native::File(file) = value.as_native()? { Some(file) } else { None }
}

fn path_text(value: &Value<'_>) -> Option<String> {
    match as_file(value) {
        Some(File::Path(path)) => Some(path.clone()),
        _ => value.prim()?.text().map(str::to_owned),
    }
}

/// The text of an array of bytes, as `getBytes` gave it.
fn decoded(bytes: &Value<'_>) -> Option<String> {
    let Value::Seq(bytes) = bytes else { return None };
    let byte =
        |it: &Value<'_>| if let Prim::Int(byte) = it.prim()? { Some(*byte as u8) } else { None };
    String::from_utf8(bytes.items().iter().map(byte).collect::<Option<_>>()?).ok()
}

/// `new String` of all the bytes of an array, in a character set that is sure to agree on them.
pub(super) fn new_string(args: &[Value<'_>]) -> Option<Term> {
    let text = decoded(args.first()?)?;
    let options: Vec<_> = args[1..].iter().filter_map(Value::prim).collect();
    let (range, charset): (Vec<_>, Vec<_>) =
        options.into_iter().partition(|it| it.whole().is_some());
    let is_all = range.is_empty() || range == [&Prim::Int(0), &Prim::Int(text.len() as i32)];
    let agrees = |it: &&Prim| match &*it.to_string().to_uppercase() {
        "UTF-8" => true,
        name => text.is_ascii() && !name.starts_with("UTF"),
    };
    let source = match &args[0] {
        Value::Seq(bytes)
            if let Some((Op::Length, [source])) = bytes.length.as_ref().and_then(Term::parts) =>
        {
            Some(source.clone())
        }
        _ => None,
    };
    let source = source.filter(|it| it.value.text() == Some(&text));
    (is_all && charset.iter().all(agrees)).then(|| source.unwrap_or(text.into()))
}

impl<'p> Machine<'p> {
    fn reader(&mut self, source: &Value<'p>, invocation: &Invocation<'p>) -> Eval<'p> {
        if let Some(File::Reader(_)) = as_file(source) {
            return Ok(source.clone());
        }
        let table = self.open(path_text(source).ok_or_else(|| invocation.unknown(""))?);
        let is_utf8 =
            |charset: &Prim| charset.to_string().replace('-', "").eq_ignore_ascii_case("utf8");
        let is_other = invocation
            .args
            .iter()
            .skip(1)
            .filter_map(Value::prim)
            .any(|it| it.text().is_some() && !is_utf8(it));
        if is_other && !self.recorder.input.table(table).iter().all(|row| row.is_ascii()) {
            return Err(
                self.beyond("reading other text than ASCII in this character set", invocation.site)
            );
        }
        let lines = self.read_all(table, invocation.site);
        Ok(file(File::Reader(self.seq(SeqKind::Iterator, lines))))
    }

    fn writer(
        &mut self,
        target: &Value<'p>,
        is_buffered: bool,
        invocation: &Invocation<'p>,
    ) -> Eval<'p> {
        if let Some(&File::Writer { file: at, is_buffered: inner }) = as_file(target) {
            return Ok(file(File::Writer { file: at, is_buffered: is_buffered || inner }));
        }
        if path_text(target).is_none() || self.recorder.driver.is_some() {
            return Err(unsupported(
                "this writer; the driver may write to a path",
                invocation.site,
            ));
        }
        self.environment.written.push(Written::default());
        Ok(file(File::Writer { file: self.environment.written.len() - 1, is_buffered }))
    }

    /// The whole text of a file with these lines.
    pub fn unlines(&mut self, lines: &[Value<'p>], site: Site) -> Eval<'p, Term> {
        let end = if lines.is_empty() { "" } else { "\n" };
        self.join(lines, ["", "\n", end].map(Term::from), site)
    }

    fn exists(&mut self, path: String) -> Value<'p> {
        let asked = &mut self.environment.asked;
        let at = asked.iter().position(|it| *it == path).unwrap_or_else(|| {
            asked.push(path);
            asked.len() - 1
        });
        self.recorder.loosen();
        (at < 32 && self.environment.existing >> at & 1 == 1).into()
    }

    /// `new`, or `apply`, for the classes of this module.
    pub(super) fn new_file(
        &mut self,
        class: &str,
        invocation: &Invocation<'p>,
    ) -> Eval<'p, Option<Value<'p>>> {
        let Some(first) = invocation.args.first() else {
            let text = || self.builder(Vec::new());
            return Ok((class == "StringWriter").then(text));
        };
        Ok(Some(match class {
            "File" | "Path" | "URI" | "Directory" => {
                let parts: Option<Vec<_>> = invocation.args.iter().map(path_text).collect();
                file(File::Path(parts.ok_or_else(|| invocation.unknown(""))?.join("/")))
            }
            "StringReader" if let Some(text) = first.term() => file(File::Text(text.clone())),
            "FileReader" | "FileInputStream" | "InputStreamReader" | "BufferedReader" => {
                self.reader(first, invocation)?
            }
            "FileOutputStream" | "PrintStream" => self.writer(first, false, invocation)?,
            "PrintWriter"
                if invocation.args.iter().any(|it| it.prim().is_some_and(Prim::is_true)) =>
            {
                return Err(unsupported("a writer that flushes by itself", invocation.site));
            }
            "FileWriter"
            | "PrintWriter"
            | "BufferedWriter"
            | "OutputStreamWriter"
            | "BufferedOutputStream" => self.writer(first, true, invocation)?,
            _ => return Ok(None),
        }))
    }

    /// The functions of `Source`, `FileSystem`, `Files` and the like, and a class's resources.
    pub(super) fn file_function(
        &mut self,
        owner: &'p str,
        invocation: &Invocation<'p>,
    ) -> Eval<'p> {
        let path = invocation.args.first().and_then(path_text);
        Ok(match (owner, invocation.name, &invocation.args[..]) {
            ("FileSystem", "get" | "getLocal", _) => Value::Library(owner),
            ("FileSystem", "close", []) | ("FileUtils", "deleteDirectory", _) => Value::unit(),
            ("FileUtils", "deleteQuietly", _)
            | ("FileUtil", "fullyDelete", _)
            | ("Files", "deleteIfExists", _) => false.into(),
            ("FileSystem", "exists" | "isDirectory" | "isFile" | "delete" | "mkdirs", _)
            | ("Files", "exists" | "isDirectory", _)
                if let Some(path) = path =>
            {
                self.file_method(
                    &File::Path(path),
                    &invocation.instead(invocation.name, Vec::new()),
                )?
            }
            ("SparkFiles", "get", [name]) => name.clone(),
            ("Paths", "get", _) | ("URI", "create", _) | (_, "getResource", _) => {
                self.new_file("Path", invocation)?.ok_or_else(|| invocation.unknown(owner))?
            }
            ("Source", "fromFile" | "fromResource" | "fromInputStream", [source, ..])
            | ("FileSystem", "open", [source])
            | (_, "getResourceAsStream", [source]) => self.reader(source, invocation)?,
            ("FileSystem", "create", [target, ..]) => self.writer(target, false, invocation)?,
            ("Files", "write", [target, bytes, ..]) => {
                let writer = self.writer(target, false, invocation)?;
                self.send(&writer, "write", vec![bytes.clone()], invocation.site)?;
                target.clone()
            }
            _ => return Err(invocation.unknown(owner)),
        })
    }

    pub(super) fn file_method(&mut self, this: &File<'p>, invocation: &Invocation<'p>) -> Eval<'p> {
        let site = invocation.site;
        Ok(match (this, invocation.name, &invocation.args[..]) {
            (
                File::Path(path),
                "getPath" | "getAbsolutePath" | "getCanonicalPath" | "getFile",
                [],
            ) => path.clone().into(),
            (File::Path(path), "getName", []) => path.rsplit('/').next().unwrap_or("").into(),
            (File::Path(_), "toURI" | "toUri" | "toPath" | "toFile", []) => file(this.clone()),
            (File::Path(_), "getFileSystem", [_]) => Value::Library("FileSystem"),
            (File::Path(path), "exists" | "isDirectory" | "isFile", []) => {
                self.exists(path.clone())
            }
            (
                File::Path(_),
                "delete" | "deleteRecursively" | "mkdir" | "mkdirs" | "createNewFile",
                [],
            ) => false.into(),
            (File::Reader(lines), "getLines", []) => lines.clone(),
            (File::Reader(lines), "mkString", []) => {
                let lines = self.elements(lines, site)?;
                self.unlines(&lines, site)?.into()
            }
            (File::Reader(lines), "ready", []) => self.member(lines, "hasNext", site)?,
            (File::Reader(lines), "readLine", []) => {
                let has_next = self.member(lines, "hasNext", site)?;
                if self.truth(&has_next, site)? {
                    self.member(lines, "next", site)?
                } else {
                    Prim::Null.into()
                }
            }
            (File::Reader(_) | File::Text(_), "close", []) => Value::unit(),
            (&File::Writer { file: at, is_buffered }, ..) => {
                let flushes = !is_buffered || matches!(invocation.name, "flush" | "close");
                let text = self.text_to_write(invocation)?;
                let written = &mut self.environment.written[at];
                written.pending += &text;
                if flushes {
                    written.flushed += &std::mem::take(&mut written.pending);
                } else if written.pending.len() >= BUFFER {
                    written.flushed.extend(
                        written.pending.drain(..written.pending.floor_char_boundary(BUFFER)),
                    );
                }
                if invocation.name == "append" { file(this.clone()) } else { Value::unit() }
            }
            _ => return Err(invocation.unknown("File")),
        })
    }

    fn text_to_write(&mut self, invocation: &Invocation<'p>) -> Eval<'p, String> {
        let text = match (invocation.name, &invocation.args[..]) {
            ("flush" | "close", []) => "".into(),
            ("println" | "newLine", []) => "\n".into(),
            ("println", [value]) => {
                Term::of(Op::Concat, &[self.show(value, invocation.site)?, "\n".into()])
            }
            ("print" | "append" | "writeBytes", [value]) => self.show(value, invocation.site)?,
            ("write", [Value::Scalar(text)])
                if matches!(text.value, Prim::Str(_) | Prim::Char(_)) =>
            {
                text.clone()
            }
            ("write", [bytes]) if let Some(text) = decoded(bytes) => text.into(),
            ("printf", [Value::Scalar(template), rest @ ..]) => {
                self.format(template, rest, invocation.site)?
            }
            _ => return Err(invocation.unknown("Writer")),
        };
        Ok(text.value.to_string())
    }
}
