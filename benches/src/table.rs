use std::fmt;

use serde::Serialize;

/// One figure. In JSON it is `null`, a string, a number or `{"at_least": number}`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Cell {
    /// Not measured.
    Empty,
    /// A name or a remark.
    Text(String),
    /// An exact number.
    Count(u64),
    /// A ratio or a rate, shown to three digits.
    Number(f64),
    /// A time, shown in a fitting unit.
    Seconds(f64),
    /// A size, shown in megabytes.
    Bytes(u64),
    /// A lower bound, as from a run that was stopped.
    AtLeast {
        /// The bound.
        at_least: Box<Cell>,
    },
}

impl Cell {
    /// Marks the figure as a lower bound if it `is_bound`.
    pub fn at_least_if(self, is_bound: bool) -> Self {
        if is_bound && self != Self::Empty { Self::AtLeast { at_least: self.into() } } else { self }
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<usize> for Cell {
    fn from(count: usize) -> Self {
        Self::Count(count as u64)
    }
}

impl From<f64> for Cell {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(figure: Option<T>) -> Self {
        figure.map_or(Self::Empty, Into::into)
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Empty => Ok(()),
            Self::Text(ref text) => f.write_str(&text.replace(['\n', '\t'], " ")),
            Self::Count(count) => write!(f, "{count}"),
            Self::Number(number) => {
                let decimals = if number == 0.0 { 0.0 } else { 2.0 - number.abs().log10().floor() };
                write!(f, "{number:.*}", decimals.clamp(0.0, 6.0) as usize)
            }
            Self::Seconds(seconds) => {
                let units = [(1.0, "s"), (1e3, "ms"), (1e6, "µs")];
                let fitting = units.into_iter().find(|unit| seconds * unit.0 >= 1.0);
                let (scale, unit) = fitting.unwrap_or((1e9, "ns"));
                write!(f, "{} {unit}", Self::Number(seconds * scale))
            }
            Self::Bytes(bytes) => write!(f, "{:.0} MB", bytes as f64 / 1e6),
            Self::AtLeast { ref at_least } => write!(f, "≥ {at_least}"),
        }
    }
}

/// Figures under headings. It displays as Markdown.
#[derive(Clone, Debug, Serialize)]
pub struct Table {
    /// What the table's markers in the docs call it.
    pub name: String,
    columns: Vec<String>,
    rows: Vec<Vec<Cell>>,
    notes: Vec<String>,
}

impl Table {
    /// A table with no rows.
    pub fn new(name: &str, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let columns = columns.into_iter().map(Into::into).collect();
        Self { name: name.to_owned(), columns, rows: Vec::new(), notes: Vec::new() }
    }

    /// Adds a row, which has a cell for each column.
    pub fn row(&mut self, cells: impl IntoIterator<Item = Cell>) {
        let cells: Vec<Cell> = cells.into_iter().collect();
        assert_eq!(cells.len(), self.columns.len(), "a row of `{}` does not fit", self.name);
        self.rows.push(cells);
    }

    /// Adds a sentence under the table.
    pub fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    /// The sentences under the table.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The table as tab-separated values.
    pub fn to_tsv(&self) -> String {
        let pick =
            |line: &Vec<String>| Vec::from_iter(self.filled_columns().map(|at| line[at].clone()));
        self.lines().iter().map(|line| pick(line).join("\t") + "\n").collect()
    }

    /// The headings, and then each row as text.
    fn lines(&self) -> Vec<Vec<String>> {
        let rows = self.rows.iter().map(|row| row.iter().map(Cell::to_string).collect());
        [self.columns.clone()].into_iter().chain(rows).collect()
    }

    /// A column in which nothing was measured is left out.
    fn filled_columns(&self) -> impl Iterator<Item = usize> {
        (0..self.columns.len()).filter(|&at| self.rows.iter().any(|row| row[at] != Cell::Empty))
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = self.lines();
        for cell in lines.iter_mut().flatten() {
            *cell = cell.replace('|', "\\|");
        }
        let mut text = vec![String::from("|"); lines.len() + 1];
        for at in self.filled_columns() {
            let width = lines.iter().map(|line| line[at].chars().count()).fold(3, usize::max);
            let is_words =
                self.rows.iter().all(|row| matches!(row[at], Cell::Text(_) | Cell::Empty));
            let rule = if is_words { "-".repeat(width) } else { format!("{:->width$}", ":") };
            let mut column: Vec<&str> = lines.iter().map(|line| line[at].as_str()).collect();
            column.insert(1, &rule);
            for (line, cell) in text.iter_mut().zip(column) {
                *line += &match is_words {
                    true => format!(" {cell:<width$} |"),
                    false => format!(" {cell:>width$} |"),
                };
            }
        }
        writeln!(f, "{}", text.join("\n"))?;
        self.notes.iter().try_for_each(|note| writeln!(f, "\n{note}"))
    }
}

#[test]
fn shows_markdown_without_empty_columns_and_json_with_raw_figures() {
    let mut table = Table::new("t", ["Task", "Peer", "Time"]);
    table.row(["a|b".into(), Cell::Empty, Cell::Seconds(0.012345).at_least_if(true)]);
    let markdown = "| Task |      Time |\n| ---- | --------: |\n| a\\|b | ≥ 12.3 ms |\n";
    assert_eq!(table.to_string(), markdown);
    assert_eq!(table.to_tsv(), "Task\tTime\na|b\t≥ 12.3 ms\n");
    let json = serde_json::to_string(&table.rows).unwrap();
    assert_eq!(json, r#"[["a|b",null,{"at_least":0.012345}]]"#);
}
