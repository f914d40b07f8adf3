//! A model from its text.

use std::str::FromStr;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use testkit_model::{Diagnostic, Span, Value};

use super::{Model, ModelBuilder, Parameter, Traits};
use crate::{
    Dialect, Error, ErrorKind,
    limits::MAX_SUITE_CELLS,
    problem::Level,
    syntax::{self, Declaration, ValueDeclaration, Word},
};

impl Model<Value> {
    /// Reads a model in the syntax of PICT, ACTS or CTWedge, or a feature model in DIMACS, UVL or
    /// FeatureIDE's XML, whichever its content shows.
    ///
    /// The error holds every fault found. Constraints that clash are found when the model is used.
    pub fn parse(text: &str) -> Result<Self, Error> {
        Self::parse_with(text, &Dialect::default())
    }

    /// As [`parse`](Self::parse), with other separators or case rules for PICT's syntax.
    pub fn parse_with(text: &str, dialect: &Dialect) -> Result<Self, Error> {
        let (builder, test_set) = ModelBuilder::read(text, dialect);
        let model = builder.build()?;
        match test_set.split_first() {
            Some((header, rows)) => model.with_test_set(header, rows),
            None => Ok(model),
        }
    }

    /// Requires the rows of an ACTS test set, in which `*` leaves a value open.
    fn with_test_set(&self, header: &[Word], rows: &[Vec<Word>]) -> Result<Self, Error> {
        let refuse = |error| self.error(ErrorKind::RequiredRow, error);
        let whole = |row: &[Word]| row[0].span.to(row[row.len() - 1].span);
        let columns = header.iter().map(|name| self.scope.column(name.text, Some(name.span)));
        let columns: Vec<usize> = columns.collect::<Result<_, _>>().map_err(refuse)?;
        self.check_suite_fits(rows.len(), MAX_SUITE_CELLS)?;
        let (speller, mut given) = (self.speller(), Vec::new());
        for row in rows {
            if row.len() != header.len() {
                let message = format!(
                    "this row has {} values, but the header has {}",
                    row.len(),
                    header.len()
                );
                return Err(refuse(Diagnostic::error(message).at(whole(row))));
            }
            for (&column, cell) in columns.iter().zip(row) {
                let position = speller.value(column, cell.text);
                given.push(position);
                if position.is_none() && !matches!(cell.text, "*" | "") {
                    let Parameter { name, values } = &self.parameters[column];
                    let error = Diagnostic::error(format!("`{name}` has no value `{}`", cell.text));
                    return Err(refuse(error.at(cell.span).suggest(cell.text, values)));
                }
            }
        }
        let mut places = vec![None; self.parameters.len()];
        columns.iter().enumerate().for_each(|(place, &column)| places[column] = Some(place));
        let positions =
            given.chunks(header.len()).map(|row| places.iter().map(|&place| row[place?]));
        let (mut model, left_out) = self.starting_with(positions)?;
        let warning = |row: usize| {
            Diagnostic::warning("the constraints forbid this row, so it is left out")
                .at(whole(&rows[row]))
        };
        model.warnings.extend(left_out.into_iter().map(warning));
        Ok(model)
    }
}

impl FromStr for Model<Value> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text)
    }
}

impl ModelBuilder<Value> {
    /// Starts from a model's text, to add required rows or closures to it. For the rows of an ACTS
    /// `[Test Set]`, use [`Model::parse`].
    pub fn parse(text: &str) -> Self {
        let (mut builder, test_set) = Self::read(text, &Dialect::default());
        if let Some(header) = test_set.first() {
            builder.report(
                Diagnostic::error("a model with a test set cannot be added to").at(header[0].span),
            );
        }
        builder
    }

    fn read<'a>(text: &'a str, dialect: &Dialect) -> (Self, Vec<Vec<Word<'a>>>) {
        let document = syntax::document(text, dialect);
        let mut builder = Self::default();
        builder.faults = document.faults;
        builder.scope.case_sensitive = document.case_sensitive;
        builder.scope.lenient = document.lenient;
        let name_spans: Vec<_> = document.parameters.iter().map(|p| p.span).collect();
        for declaration in document.parameters {
            if builder.faults.stopped() {
                break;
            }
            builder.add_declaration(declaration, dialect.negative_prefix, &name_spans);
        }
        builder.spell();
        for group in document.groups {
            let names = group.names.iter().map(|name| (name.text, Some(name.span)));
            builder.add_group(names, group.order, group.is_sub_model, Some(group.span));
        }
        for constraint in document.constraints {
            builder.add_expression(constraint, text);
        }
        for rule in document.rules {
            builder.add_feature_rule(rule);
        }
        // The line end keeps a later constraint off the last line.
        builder.text = [text, if text.ends_with('\n') { "" } else { "\n" }].concat();
        (builder, document.test_set)
    }

    fn add_declaration(
        &mut self,
        declaration: Declaration,
        negative_prefix: char,
        name_spans: &[Span],
    ) {
        let Declaration { name, span, mut values, order, is_result } = declaration;
        self.check_printable(&name, span);
        let mut seen = FxHashSet::default();
        values.retain(|value| {
            self.check_printable(&value.text, value.span);
            value.aliases.iter().for_each(|alias| self.check_printable(alias.text, alias.span));
            let is_new = seen.insert((value.text.clone(), value.is_negative));
            if !is_new {
                let message = format!("the value `{}` is listed twice and counts once", value.text);
                self.report(Diagnostic::warning(message).at(value.span));
            }
            is_new
        });
        self.drop_shared_aliases(&mut values);
        let signed = |name: &str, is_negative: bool| match is_negative {
            true => {
                format!("{negative_prefix}{}", name.strip_prefix(negative_prefix).unwrap_or(name))
            }
            false => name.into(),
        };
        let mut traits = Traits { order, is_result, ..Traits::default() };
        traits.negative = (0..values.len() as Level)
            .filter(|&level| !is_result && values[level as usize].is_negative)
            .collect();
        if values.iter().any(|value| value.weight.is_some()) {
            traits.weights = values.iter().map(|value| value.weight.unwrap_or(1)).collect();
        }
        if values.iter().any(|value| !value.aliases.is_empty()) {
            traits.aliases = values
                .iter()
                .map(|v| v.aliases.iter().map(|alias| signed(alias.text, v.is_negative)).collect())
                .collect();
        }
        self.plan.value_spans.push(values.iter().map(|value| value.span).collect());
        let values =
            values.iter().map(|value| signed(&value.text, value.is_negative).into()).collect();
        self.declare(Parameter { name: name.into(), values }, traits, name_spans);
    }

    /// A suite that printed one could not be read back.
    fn drop_shared_aliases(&mut self, values: &mut [ValueDeclaration]) {
        if values.iter().all(|value| value.aliases.is_empty()) {
            return;
        }
        let names = |value: &ValueDeclaration| {
            let names = value.aliases.iter().map(|alias| alias.text).chain([&*value.text]);
            names.unique().map(|name| (name.to_owned(), value.is_negative)).collect_vec()
        };
        let owners = values.iter().flat_map(names).counts();
        for value in values {
            value.aliases.retain(|alias| {
                let is_shared = owners[&(alias.text.to_owned(), value.is_negative)] > 1;
                if is_shared {
                    let message =
                        format!("`{}` also names another value, so it is not used", alias.text);
                    self.report(Diagnostic::warning(message).at(alias.span));
                }
                !is_shared
            });
        }
    }

    /// A tab would shift the columns of a printed suite, and an escape would steer the terminal.
    fn check_printable(&mut self, text: &str, span: Span) {
        let error = match text.chars().find(|character| character.is_control()) {
            Some('\t') => Diagnostic::error("a name or value holds a tab")
                .help("separate values with `,`, and words with a space"),
            Some(other) => Diagnostic::error(format!(
                "a name or value holds the control character U+{:04X}",
                other as u32
            )),
            None => return,
        };
        self.report(error.at(span));
    }
}
