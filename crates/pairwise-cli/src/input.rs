use std::{borrow::Cow, fs::File, io, path::Path};

use pairwise_core::{MAX_MODEL_BYTES, Model, Options, Value};
use testkit_model::{Diagnostic, Source, read_within};

use crate::{
    arguments::{Order, Reading},
    exit::Exit,
    report,
    sheet::{self, Ragged, Sheet},
    workbook,
};

const MAX_MODEL_MEBIBYTES: usize = MAX_MODEL_BYTES >> 20;
const MAX_SUITE_MEBIBYTES: usize = 2048;

/// A file's text, and the name to report it under.
pub struct Input {
    pub name: String,
    pub text: String,
}

impl Input {
    pub fn suite(path: &Path, model: &Model<Value>) -> Result<Self, Exit> {
        let (name, bytes) = Self::read(path, MAX_SUITE_MEBIBYTES, Exit::BadRows)?;
        if !workbook::is_workbook(&bytes) {
            return Self::decode(name, bytes, Exit::BadRows);
        }
        match workbook::read(&bytes, MAX_SUITE_MEBIBYTES << 20, |csv| sheet::has_header(csv, model))
        {
            Ok(text) => Ok(Self { name, text }),
            Err(error) => {
                Err(report::refuse(format!("cannot read {name} as xlsx: {error}"), Exit::BadRows))
            }
        }
    }

    fn read(path: &Path, mebibytes: usize, exit: Exit) -> Result<(String, Vec<u8>), Exit> {
        let (name, bytes) = match path.to_str() {
            Some("-") => ("<stdin>".into(), read_within(&mut io::stdin(), mebibytes)),
            _ => (
                path.display().to_string(),
                File::open(path).and_then(|mut file| read_within(&mut file, mebibytes)),
            ),
        };
        let bytes =
            bytes.map_err(|error| report::refuse(format!("cannot read {name}: {error}"), exit))?;
        Ok((name, bytes))
    }

    fn decode(name: String, bytes: Vec<u8>, exit: Exit) -> Result<Self, Exit> {
        match testkit_model::decode(&bytes) {
            // A suite may be over a gigabyte, so bytes that need no change are not copied.
            Ok(Cow::Borrowed(text)) if text.len() == bytes.len() => {
                Ok(Self { name, text: String::from_utf8(bytes).expect("it decoded as itself") })
            }
            Ok(text) => Ok(Self { name, text: text.into_owned() }),
            Err(mut error) => {
                error.diagnostic.help = vec![
                    "it may be in another encoding, such as Latin-1, Shift-JIS or GBK".into(),
                    "choose UTF-8 in your editor's Save As, or run `iconv -f ENCODING -t UTF-8`"
                        .into(),
                ];
                Err(Self { name, text: error.text }.refuse(&[error.diagnostic], exit))
            }
        }
    }

    pub fn source(&self) -> Source<'_> {
        Source { name: &self.name, text: &self.text }
    }

    pub fn sheet<'a>(&'a self, model: &'a Model<Value>, ragged: Ragged) -> Result<Sheet<'a>, Exit> {
        let sheet = Sheet::read(&self.text, model, ragged)
            .map_err(|error| self.refuse(&[error], Exit::BadRows))?;
        self.show(sheet.warnings.iter().cloned());
        Ok(sheet)
    }

    pub fn show(&self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        report::show(diagnostics, self.source());
    }

    /// Refuses a suite that has any of these errors.
    pub fn check(&self, errors: impl Iterator<Item = Diagnostic>) -> Result<(), Exit> {
        let mut errors = errors.peekable();
        let outcome = errors.peek().map_or(Ok(()), |_| Err(Exit::BadRows));
        self.show(errors);
        outcome
    }

    pub fn refuse(&self, diagnostics: &[Diagnostic], exit: Exit) -> Exit {
        self.show(diagnostics.iter().cloned());
        exit
    }
}

/// A model whose warnings have been shown.
pub struct Loaded {
    pub input: Input,
    pub model: Model<Value>,
    pub options: Options,
}

impl Loaded {
    pub fn read(path: &Path, reading: &Reading) -> Result<Self, Exit> {
        let (name, bytes) = Input::read(path, MAX_MODEL_MEBIBYTES, Exit::BadModel)?;
        let input = Input::decode(name, bytes, Exit::BadModel)?;
        let refuse =
            |error: pairwise_core::Error| input.refuse(error.diagnostics(), error.kind().into());
        let model = Model::parse_with(&input.text, &reading.dialect()).map_err(refuse)?;
        input.show(model.warnings().map_err(refuse)?);
        let options = match reading.order {
            None => Options::default(),
            Some(Order::Max) => Options::default().order(model.max_order()),
            Some(Order::Number(order)) => Options::default().order(order),
        };
        Ok(Self { input, model, options })
    }

    pub fn refuse(&self, error: pairwise_core::Error) -> Exit {
        self.input.refuse(error.diagnostics(), error.kind().into())
    }

    pub fn names(&self) -> Vec<&str> {
        self.model.parameters().iter().map(|parameter| parameter.name()).collect()
    }
}
