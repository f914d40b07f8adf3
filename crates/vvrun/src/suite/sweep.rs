//! A test's parameters: groups of names whose values vary together, and their product.

use std::collections::HashSet;
use std::fmt::Write;

use testkit_model::{Diagnostic, Value};

use crate::expr::{Binding, is_identifier, is_word};
use crate::header::{Directive, Place, Problem};

/// The parameter that numbers the stages of a staged test.
const STAGE: &str = "stage";

pub const MAX_INSTANCES: f64 = 1e6;
const MAX_PARAMETERS: usize = 256;

/// The Python type of a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Cast {
    Str,
    Int,
    Float,
    /// The first of the others that suits every value. A finished sweep has none of these.
    Auto,
}

impl Cast {
    /// The value with this type, as far as JSON has it.
    pub fn json(self, value: &Value) -> serde_json::Value {
        let number = match self {
            Self::Int => value.as_str().parse().ok().and_then(serde_json::Number::from_i128),
            Self::Float => value.as_str().parse().ok().and_then(serde_json::Number::from_f64),
            _ => None,
        };
        number.map_or_else(|| value.as_str().into(), serde_json::Value::Number)
    }

    fn admits(self, value: &Value) -> bool {
        match self {
            Self::Str | Self::Auto => true,
            Self::Int => {
                let digits = value.as_str().strip_prefix(['+', '-']).unwrap_or(value.as_str());
                !digits.is_empty() && digits.bytes().all(|it| it.is_ascii_digit())
            }
            Self::Float => value.as_str().parse::<f64>().is_ok(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Column {
    pub name: String,
    pub cast: Cast,
    /// Whether it has more than one value.
    pub varies: bool,
}

#[derive(Clone, Debug)]
pub struct Row {
    pub values: Vec<Value>,
    /// What a generator says that instances with this row depend on.
    pub depends: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Group {
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
    /// If so, the first column is the stage.
    pub is_staged: bool,
    pub place: Place,
}

impl Group {
    /// Reads `a,b = 1,2 3,4`.
    pub fn parse(directive: &Directive, warnings: &mut Vec<Problem>) -> Result<Self, Problem> {
        let Some((names, values)) = directive.required()?.split_once('=') else {
            return Err(directive.error(&directive.value, "expected `name = value value ...`"));
        };
        let names: Vec<&str> = names.split(',').map(str::trim).collect();
        let values = close_up_commas(values);
        let mut rows = Vec::new();
        for row in values.split_whitespace() {
            if let Some(bad) = row.split(',').find(|it| !is_word(it)) {
                let error = Diagnostic::error(format!("`{bad}` cannot be a parameter value")).help(
                    "values hold letters, digits and `_.-=+#@^%:~`, with blanks between them",
                );
                return Err(directive.place.report(bad, error));
            }
            let values: Vec<Value> = row.split(',').map(Value::new).collect();
            if values.len() != names.len() {
                let (given, wanted) = (values.len(), names.len());
                let error = Diagnostic::error(format!(
                    "`{row}` has {given} values for {wanted} names"
                ))
                .help("commas join the values of a group, and blanks part one row from the next");
                return Err(directive.place.report(row, error));
            }
            rows.push(Row { values, depends: Vec::new() });
        }
        warn_of_comment(directive, &values, warnings);
        let casts = casts(directive, names.len())?;
        Self::new(directive, names.into_iter().zip(casts).collect(), rows)
    }

    pub fn new(
        directive: &Directive,
        mut columns: Vec<(&str, Cast)>,
        mut rows: Vec<Row>,
    ) -> Result<Self, Problem> {
        let is_staged = directive.attribute("staged").is_some();
        if is_staged {
            let is_auto = directive.attribute("autotype").is_some();
            columns.insert(0, (STAGE, if is_auto { Cast::Int } else { Cast::Str }));
            (1u64..).zip(&mut rows).for_each(|(stage, row)| row.values.insert(0, stage.into()));
        }
        let mut seen = HashSet::new();
        for (name, _) in &columns {
            if !is_identifier(name) {
                return Err(directive.error(name, format!("`{name}` cannot name a parameter")));
            }
            if !seen.insert(name) {
                return Err(directive.error(name, format!("the group has `{name}` twice")));
            }
        }
        if rows.is_empty() {
            return Err(directive.error("", "the parameter has no values"));
        }
        let column =
            |(name, cast): (&str, Cast)| Column { name: name.to_owned(), cast, varies: true };
        let columns = columns.into_iter().map(column).collect();
        Ok(Self { columns, rows, is_staged, place: directive.place.clone() })
    }

    pub fn too_many(&self, count: f64) -> Problem {
        let message =
            format!("the header expands to {count} instances; the limit is {MAX_INSTANCES}");
        self.place.error("", message)
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name == name)
    }

    /// Applies `-S`. The stages take the values in turn, and more values make more stages.
    fn force(&mut self, name: &str, values: &[Value]) -> Result<(), Problem> {
        match (self.position(name), self.is_staged, self.columns.len()) {
            (None, ..) => {}
            (Some(1), true, 2) => {
                let stages = 1..=self.rows.len().max(values.len()) as u64;
                let row = |(stage, value): (u64, &Value)| {
                    let old = self.rows.get(stage as usize - 1);
                    let depends = old.map(|row| row.depends.clone()).unwrap_or_default();
                    Row { values: vec![stage.into(), value.clone()], depends }
                };
                self.rows = stages.zip(values.iter().cycle()).map(row).collect();
            }
            (Some(_), false, 1) => {
                let row = |value: &Value| {
                    let old = self.rows.iter().find(|row| row.values[0] == *value);
                    let depends = old.map(|row| row.depends.clone()).unwrap_or_default();
                    Row { values: vec![value.clone()], depends }
                };
                self.rows = values.iter().map(row).collect();
            }
            _ => {
                let message = format!("`-S` cannot force `{name}`, which is part of a group");
                return Err(self.place.error(name, message));
            }
        }
        Ok(())
    }

    /// Drops repeated rows, settles the types and checks the values.
    fn finish(&mut self) -> Result<(), Problem> {
        let mut seen = HashSet::new();
        let is_new: Vec<bool> = self.rows.iter().map(|row| seen.insert(&row.values)).collect();
        let mut is_new = is_new.into_iter();
        self.rows.retain(|_| is_new.next() == Some(true));
        for (at, column) in self.columns.iter_mut().enumerate() {
            let values = || self.rows.iter().map(|row| &row.values[at]);
            if column.cast == Cast::Auto {
                let suits = |cast: &Cast| values().all(|value| cast.admits(value));
                column.cast = [Cast::Int, Cast::Float].into_iter().find(suits).unwrap_or(Cast::Str);
            }
            let is_size = matches!(&*column.name, "np" | "ndevice" | "nnode");
            for value in values() {
                let wanted = match column.cast {
                    _ if is_size && value.as_str().parse::<u32>().is_err() => {
                        "a non-negative integer"
                    }
                    cast if cast.admits(value) => continue,
                    Cast::Int => "an integer",
                    _ => "a number",
                };
                let message = format!("`{}` must be {wanted}, not `{value}`", column.name);
                return Err(self.place.error(value.as_str(), message));
            }
            column.varies = values().any(|value| *value != self.rows[0].values[at]);
        }
        Ok(())
    }
}

/// Takes away the blanks around commas.
pub fn close_up_commas(text: &str) -> String {
    text.split(',').map(str::trim).collect::<Vec<_>>().join(",")
}

/// `#note` among other words is a word, as in vvtest, but may have been meant as a comment.
pub fn warn_of_comment(directive: &Directive, words: &str, warnings: &mut Vec<Problem>) {
    let is_marked = |word: &&str| word.starts_with('#');
    let word = words.split_whitespace().skip_while(is_marked).find(is_marked);
    if let Some(word) = word.filter(|_| warnings.len() < 10) {
        let warning = Diagnostic::warning(format!("`{word}` is read as a value"))
            .help("to start a comment, put a blank after the `#`");
        warnings.push(directive.place.report(word, warning));
    }
}

fn casts(directive: &Directive, count: usize) -> Result<Vec<Cast>, Problem> {
    let cast = |name: &str| match name {
        "int" => Some(Cast::Int),
        "float" => Some(Cast::Float),
        "str" => Some(Cast::Str),
        "autotype" => Some(Cast::Auto),
        _ => None,
    };
    let casts: Vec<Cast> = directive.attributes.iter().filter_map(|it| cast(&it.0)).collect();
    match casts.len() {
        0 => Ok(vec![Cast::Str; count]),
        1 => Ok(vec![casts[0]; count]),
        given if given == count => Ok(casts),
        given => Err(directive.error("", format!("there are {given} types for {count} names"))),
    }
}

/// A row of each group. That of a staged group is 0.
pub type Choice = Vec<usize>;

/// The product of some groups, or a part of it. An instance is a number below
/// [`count`](Self::count), in which the last group varies fastest or, in a part, the stage.
#[derive(Clone, Debug, Default)]
pub struct Sweep {
    pub groups: Vec<Group>,
    pub constraints: Vec<Constraint>,
    /// The part, unless it is the whole product.
    pub table: Option<Vec<Choice>>,
}

impl Sweep {
    /// Adds a group, whose names replace any that were given before.
    pub fn add(&mut self, group: Group) -> Result<(), Problem> {
        if self.columns().count() + group.columns.len() > MAX_PARAMETERS {
            let message = format!("a test may have at most {MAX_PARAMETERS} parameters");
            return Err(group.place.error("", message));
        }
        for earlier in &mut self.groups {
            let shared = group.columns.iter().find(|it| earlier.position(&it.name).is_some());
            if earlier.is_staged && group.is_staged {
                return Err(group
                    .place
                    .error("staged", "a test may have only one staged directive"));
            }
            if let Some(shared) =
                shared.filter(|it| earlier.is_staged || group.is_staged && it.name == STAGE)
            {
                let message = format!("`{}` already belongs to the stages", shared.name);
                return Err(group.place.error(&shared.name, message));
            }
            for column in &group.columns {
                if let Some(at) = earlier.position(&column.name) {
                    earlier.columns.remove(at);
                    earlier.rows.iter_mut().for_each(|row| drop(row.values.remove(at)));
                }
            }
        }
        self.groups.retain(|it| !it.columns.is_empty());
        self.groups.push(group);
        Ok(())
    }

    pub fn finish(&mut self, forced: &[(String, Vec<Value>)]) -> Result<(), Problem> {
        for group in &mut self.groups {
            forced.iter().try_for_each(|(name, values)| group.force(name, values))?;
            group.finish()?;
        }
        Ok(())
    }

    /// A float, so that any product can be stated.
    pub fn count(&self) -> f64 {
        match &self.table {
            Some(table) => (table.len() * self.stages()) as f64,
            None => self.groups.iter().map(|group| group.rows.len() as f64).product(),
        }
    }

    /// About the most bytes that the parameters add to an ID.
    pub fn longest_id(&self) -> usize {
        let length = |row: &Row| row.values.iter().map(|it| it.as_str().len()).sum::<usize>();
        let values = self.groups.iter().filter_map(|group| group.rows.iter().map(length).max());
        values.chain(self.columns().map(|it| it.name.len() + 2)).sum()
    }

    fn stages(&self) -> usize {
        self.groups.iter().find(|it| it.is_staged).map_or(1, |it| it.rows.len())
    }

    pub fn choice(&self, instance: usize) -> Choice {
        let rows = self.rows(instance).map(|(group, row)| if group.is_staged { 0 } else { row });
        let mut choice: Choice = rows.collect();
        choice.reverse();
        choice
    }

    /// A parameter's group, and its column there.
    pub fn find(&self, name: &str) -> Option<(usize, usize)> {
        self.groups.iter().enumerate().find_map(|(at, group)| Some((at, group.position(name)?)))
    }

    pub fn value(&self, choice: &Choice, name: &str) -> Option<&Value> {
        self.find(name).map(|(at, column)| &self.groups[at].rows[choice[at]].values[column])
    }

    /// The row that an instance takes from each group, last group first.
    pub fn rows(&self, mut instance: usize) -> impl Iterator<Item = (&Group, usize)> {
        let choice = self.table.as_ref().map(|table| &table[instance / self.stages()]);
        self.groups.iter().enumerate().rev().map(move |(at, group)| {
            if let Some(choice) = choice.filter(|_| !group.is_staged) {
                return (group, choice[at]);
            }
            let row = instance % group.rows.len();
            instance /= group.rows.len();
            (group, row)
        })
    }

    /// An instance's parameters, in the order declared.
    pub fn bindings(&self, instance: usize) -> Vec<Binding<'_>> {
        let mut bindings = Vec::with_capacity(self.groups.len());
        for (group, row) in self.rows(instance) {
            let names = group.columns.iter().map(|column| column.name.as_str());
            bindings.extend(names.zip(&group.rows[row].values).rev());
        }
        bindings.reverse();
        bindings
    }

    pub fn columns(&self) -> impl Iterator<Item = &Column> {
        self.groups.iter().flat_map(|group| &group.columns)
    }

    /// The type of each parameter, or nothing if all are text.
    pub fn casts(&self) -> Box<[Cast]> {
        let has_types = self.columns().any(|it| it.cast != Cast::Str);
        self.columns().filter(|_| has_types).map(|it| it.cast).collect()
    }

    /// If the test is staged, where an instance stands among the stages.
    pub fn stage(&self, instance: usize) -> Option<Stage> {
        let mut stride = 1;
        for (group, row) in self.rows(instance) {
            if group.is_staged {
                let previous = (row > 0).then(|| instance - stride);
                return Some(Stage { number: row + 1, first: instance - row * stride, previous });
            }
            stride *= if self.table.is_some() { 1 } else { group.rows.len() };
        }
        None
    }
}

pub struct Stage {
    pub number: usize,
    /// The instances that are the first stage and the one before this.
    pub first: usize,
    pub previous: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Constraint {
    pub text: String,
    pub place: Place,
}

/// `name=value`, with what cannot stand in a file name or on one line percent-encoded.
pub fn assignment(name: &str, value: &Value) -> String {
    let mut text = String::with_capacity(name.len() + 1 + value.as_str().len());
    text.extend([name, "="]);
    for it in value.as_str().chars() {
        if it == '/' || it.is_ascii_control() {
            let _ = write!(text, "%{:02X}", it as u8);
        } else {
            text.push(it);
        }
    }
    text
}
