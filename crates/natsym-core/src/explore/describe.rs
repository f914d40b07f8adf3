//! Path conditions in words.

use super::context::Context;
use super::execution::Execution;
use crate::Site;
use crate::scalar::{Op, Prim, Term};
use crate::trace::{Event, Hazard, Pairing, Reach, Step, StepId};

const MOST_LINES: usize = 60;

fn shortened(text: &str, most: usize) -> String {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if text.len() > most { format!("{}..", &text[..text.floor_char_boundary(most)]) } else { text }
}

/// A term as an expression over the inputs' columns.
fn spell(term: &Term, is_operand: bool) -> String {
    let Some((op, args)) = term.parts() else {
        return if let Prim::Str(text) = &term.value {
            format!("{text:?}")
        } else {
            term.value.to_string()
        };
    };
    let infix = |sign: &str| {
        let joined = args
            .iter()
            .map(|arg| spell(arg, !matches!(op, Op::Compare(_))))
            .collect::<Vec<_>>()
            .join(&format!(" {sign} "));
        if is_operand { format!("({joined})") } else { joined }
    };
    let method = |name: &str, rest: &[Term]| {
        let rest: Vec<_> = rest.iter().map(|arg| spell(arg, false)).collect();
        format!(
            "{}.{name}{}",
            spell(&args[0], true),
            if rest.is_empty() { String::new() } else { format!("({})", rest.join(", ")) }
        )
    };
    let is_row = || matches!(args[0].parts(), Some((Op::Row(_), _)));
    match op {
        Op::Row(row) if row.index == 0 => format!("input{}", row.table + 1),
        Op::Row(row) => format!("input{}.row{}", row.table + 1, row.index + 1),
        Op::Field if is_row() => {
            method(&format!("column{}", args[3].value.whole().unwrap_or(0) + 1), &[])
        }
        Op::Field => format!("{}({})", method("split", &args[1..2]), args[3].value),
        Op::Count if is_row() => method("columns", &[]),
        Op::Count => method("split", &args[1..2]) + ".length",
        Op::Not => match args[0].parts() {
            Some((Op::Compare(cmp), sides)) => {
                spell(&Term::of(Op::Compare(cmp.negated()), sides), is_operand)
            }
            _ => format!("not {}", spell(&args[0], true)),
        },
        Op::Defined => format!("{} succeeds", spell(&args[0], true)),
        Op::Compare(cmp) => infix(cmp.symbol()),
        Op::And => infix("and"),
        Op::Or => infix("or"),
        Op::Add | Op::Concat => infix("+"),
        Op::Sub => infix("-"),
        Op::Mul => infix("*"),
        Op::Div => infix("/"),
        Op::Rem => infix("%"),
        Op::Bits(sign) => infix(sign),
        Op::Parse(num) | Op::Cast(num) => method(&format!("to{num:?}"), &[]),
        Op::Math(name) => method(name, &args[1..]),
        Op::Member if args[1].value.text().is_some() => method(&args[1].value.to_string(), &[]),
        Op::Member => format!("{}({})", spell(&args[0], true), args[1].value),
        Op::Select { .. } => method(&args[1].value.to_string(), &[]),
        Op::Unquote | Op::Text => spell(&args[0], is_operand),
        Op::IsJson(kind) => method(&format!("is{kind:?}"), &[]),
        Op::Is(class) => method(&format!("is{class:?}"), &[]),
        _ => {
            let name: String =
                format!("{op:?}").chars().take_while(char::is_ascii_alphabetic).collect();
            method(&(name[..1].to_lowercase() + &name[1..]), &args[1..])
        }
    }
}

impl Context<'_> {
    pub(super) fn quote(&self, site: Site) -> String {
        format!("`{}`", shortened(self.job.text(site), 90))
    }

    fn describe_step(&self, step: &Step) -> Option<String> {
        let source = self.quote(step.site);
        let what = match step.event {
            Event::Decision { outcome, .. } if step.condition.is_some() || step.loose => {
                format!("{source} is {outcome}")
            }
            Event::Guard { holds: false, hazard, .. } => match hazard {
                Hazard::ShortRow => format!("{source} finds too few fields"),
                Hazard::BadValue => format!("{source} cannot parse its text"),
                Hazard::TooLarge => format!("{source} gets a number too large for its type"),
                Hazard::ZeroDivisor => format!("{source} divides by zero"),
                Hazard::OutOfRange | Hazard::Assumption => format!("{source} is out of range"),
            },
            Event::Join(Pairing::Matched) => format!("{source} has matching keys"),
            Event::Join(Pairing::LeftOnly) => format!("{source} has a left only row"),
            Event::Join(Pairing::RightOnly) => format!("{source} has a right only row"),
            Event::Group { marked: true, .. } if step.members.len() == 1 => {
                format!("{source} gets one row")
            }
            Event::Group { marked: true, ref key } => {
                format!(
                    "{source} gets several rows ({}){}",
                    step.members.len(),
                    if key.is_empty() { "" } else { " of one key" }
                )
            }
            Event::Keys => format!("{source} gets several keys"),
            _ => return None,
        };
        let condition = step
            .condition
            .as_ref()
            .map_or(String::new(), |it| format!(": {}", shortened(&spell(it, false), 200)));
        Some(format!("{}: {what}{condition}", self.job.place(step.site)))
    }

    /// What happens on the way to a step, a line for each decision.
    pub(super) fn describe(&self, execution: &Execution, step: StepId) -> Vec<String> {
        let reach = if execution.input.size() > 12 { Reach::Path } else { Reach::Members };
        let mut lines = Vec::new();
        for line in execution
            .run
            .trace
            .ancestors(step, reach)
            .into_iter()
            .rev()
            .filter_map(|id| self.describe_step(execution.step(id)))
        {
            if lines.len() == MOST_LINES {
                lines.push("(earlier steps are left out)".to_owned());
                break;
            }
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
        lines.reverse();
        lines
    }
}
