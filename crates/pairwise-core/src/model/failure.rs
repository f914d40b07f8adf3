//! Says in the model's own terms why the engine gave up.

use testkit_model::Diagnostic;

use super::{Model, Origin, Rule};
use crate::{Error, ErrorKind, problem::Failure};

impl<V> Model<V> {
    pub(super) fn failure(&self, failure: Failure) -> Error {
        let (kind, diagnostic) = match failure {
            Failure::Unsatisfiable { rules } => {
                let message = match rules.len() {
                    1 => "no row satisfies this constraint".into(),
                    count => format!("these {count} constraints clash: no row satisfies them all"),
                };
                return self.blame(ErrorKind::Unsatisfiable, message, rules);
            }
            Failure::RequiredRow { row, rules } => {
                let message = format!("the constraints forbid required row {}", row + 1);
                return self.blame(ErrorKind::RequiredRow, message, rules);
            }
            Failure::TooLarge { tuples, is_exact } => {
                let bound = if is_exact { "" } else { "at least " };
                let message = format!(
                    "the model has {bound}{tuples} tuples to cover, too many to fit in memory"
                );
                let help = "lower the order, and raise it only for the parameters that need it";
                (ErrorKind::TooLarge, Diagnostic::error(message).help(help))
            }
            Failure::TooManyRows { rows, max_cells } => {
                let width = self.parameters.len();
                let message = format!(
                    "the suite comes to {rows} rows or more of {width} parameters, \
                     which passes the limit of {max_cells} cells"
                );
                let help = "lower the order, or cover fewer of the parameters with most values";
                (ErrorKind::TooLarge, Diagnostic::error(message).help(help))
            }
            Failure::TooEntangled => {
                let error = Diagnostic::error("the groups overlap in too many ways");
                (ErrorKind::TooLarge, error.help("join those that share most of their parameters"))
            }
            Failure::TooHard => {
                let error = Diagnostic::error("the constraints are too hard to solve");
                (ErrorKind::TooHard, error.help("simplify those that tie many parameters together"))
            }
            Failure::Interrupted => {
                (ErrorKind::Interrupted, Diagnostic::error("stopped before any suite was complete"))
            }
        };
        self.error(kind, diagnostic)
    }

    pub(super) fn blame(&self, kind: ErrorKind, message: String, rules: Vec<usize>) -> Error {
        let diagnostic = rules.iter().fold(Diagnostic::error(message), |error, &index| {
            let rule = &self.plan.rules[index];
            match rule.origin {
                Origin::Expression(span) => error.at(span),
                Origin::Feature(ref rule) => {
                    error.label(rule.span, rule.meaning.as_deref().unwrap_or_default())
                }
                Origin::OneNegative => error.help(self.describe(rule)),
                _ => error.help(format!("see constraint {}, {}", index + 1, self.describe(rule))),
            }
        });
        let mut error = self.error(kind, diagnostic);
        error.constraints = rules;
        error
    }

    pub(super) fn describe(&self, rule: &Rule) -> String {
        let name = |column: usize| format!("`{}`", self.parameters[column].name);
        let (what, names): (_, Vec<_>) = match &rule.origin {
            Origin::Expression(span) => return self.text[span.range()].into(),
            Origin::Feature(rule) => {
                return rule.meaning.as_deref().unwrap_or(&self.text[rule.span.range()]).into();
            }
            Origin::OneNegative => return "a row may hold only one negative value".into(),
            Origin::Exclusion(cells) => {
                ("exclusion", cells.iter().map(|cell| name(cell.0)).collect())
            }
            Origin::Closure(columns) => ("closure", columns.iter().copied().map(name).collect()),
        };
        format!("the {what} over {}", names.join(", "))
    }
}
