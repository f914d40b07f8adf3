//! A model as the host gives it.

use pairwise_core::{Dialect, Model, Value};
use serde::Deserialize;

use crate::{
    fault::{Fault, Problem},
    table::Table,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Source {
    Text(Text),
    Table(Table),
}

/// In any syntax that the command reads, with the command's options for PICT's.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Text {
    text: String,
    separator: Option<char>,
    alias_separator: Option<char>,
    negative_prefix: Option<char>,
    #[serde(default)]
    case_sensitive: bool,
    #[serde(default)]
    lenient: bool,
}

impl Source {
    pub fn model(&self) -> Result<Model<Value>, Fault> {
        match self {
            Self::Text(text) => Ok(Model::parse_with(&text.text, &text.dialect())?),
            Self::Table(table) => table.model(),
        }
    }

    /// It fails if no row satisfies the constraints.
    pub fn warnings(&self, model: &Model<Value>) -> Result<Vec<Problem>, Fault> {
        match self {
            Self::Text(_) => Ok(Problem::all(&model.warnings()?, model.text())),
            Self::Table(table) => table.warnings(model),
        }
    }
}

impl Text {
    fn dialect(&self) -> Dialect {
        let dialect = Dialect::default().case_sensitive(self.case_sensitive).lenient(self.lenient);
        let dialect = self.separator.into_iter().fold(dialect, Dialect::separator);
        let dialect = self.alias_separator.into_iter().fold(dialect, Dialect::alias_separator);
        self.negative_prefix.into_iter().fold(dialect, Dialect::negative_prefix)
    }
}
