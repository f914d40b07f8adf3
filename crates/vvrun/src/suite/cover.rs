//! A sweep as a model for `pairwise-core`: its covering array, and what its constraints allow.

use pairwise_core::{Error, ErrorKind, Model, Options};
use testkit_model::{Diagnostic, Value};

use super::sweep::{Choice, Column, Constraint, Group, MAX_INSTANCES, Sweep};
use crate::cli::Cover;
use crate::header::Problem;

/// The model ties each constrained member of a group to its rows by a table of this many cells.
const MAX_ROWS_TIMES_VALUES: usize = 3_000_000;

/// Some groups of a sweep, as a model. Its first parameters choose a row of each group. The rest
/// are the members of groups that constraints name, and follow from the first.
pub struct Space<'a> {
    sweep: &'a Sweep,
    pub groups: Vec<usize>,
    pub model: Model<Value>,
}

impl<'a> Space<'a> {
    /// `order` is how many groups a suite should combine.
    pub fn new(sweep: &'a Sweep, groups: Vec<usize>, order: usize) -> Result<Self, Error> {
        let mut builder = Model::builder();
        let (mut choosers, mut members) = (Vec::new(), Vec::new());
        for &at in &groups {
            let group = &sweep.groups[at];
            // A model's names match in any case, and ours do not.
            let has_twin = |name: &str| {
                sweep.columns().any(|it| it.name != name && it.name.eq_ignore_ascii_case(name))
            };
            match &group.columns[..] {
                [only] if !has_twin(&only.name) => {
                    let values = group.rows.iter().map(|row| row.values[0].clone());
                    builder = builder.parameter(&only.name, values);
                    choosers.push(only.name.clone());
                }
                columns => {
                    let name = format!("#{at}");
                    builder = builder.parameter(&name, (0..group.rows.len()).map(Value::from));
                    let named =
                        (0..columns.len()).filter(|&it| sweep.constrains(&columns[it].name));
                    members.extend(named.map(|column| (name.clone(), group, column)));
                    choosers.push(name);
                }
            }
        }
        for (chooser, group, column) in members {
            let name = &group.columns[column].name;
            let belongs = |[row, value]: [&Value; 2]| {
                row.as_str()
                    .parse()
                    .is_ok_and(|row: usize| group.rows[row].values[column] == *value)
            };
            builder = builder
                .parameter(name, group.distinct(column))
                .constraint_fn([&chooser, name], belongs);
        }
        builder = sweep.constraints.iter().fold(builder, |it, next| it.constraint(&next.text));
        let model = builder.group(&choosers, order.min(choosers.len())).build()?;
        Ok(Self { sweep, groups, model })
    }

    /// A choice as a row of the model.
    pub fn levels(&self, choice: &Choice) -> Vec<usize> {
        let parameters = self.model.parameters();
        let member = |parameter: &pairwise_core::Parameter<Value>| {
            let value = self.sweep.value(choice, parameter.name());
            parameter.values().iter().position(|it| Some(it) == value).unwrap_or_default()
        };
        let members = parameters[self.groups.len()..].iter().map(member);
        self.groups.iter().map(|&at| choice[at]).chain(members).collect()
    }

    /// A row of the model as a choice. The groups that the model lacks take their first rows.
    pub fn choice(&self, row: &pairwise_core::Row<'_, Value>) -> Choice {
        let mut choice = vec![0; self.sweep.groups.len()];
        self.groups.iter().zip(row.indices()).for_each(|(&at, level)| choice[at] = level);
        choice
    }

    /// What a value of the model says about the test's parameters, each as `name=value`.
    pub fn spell(&self, name: &str, value: &Value) -> Vec<String> {
        let number = |text: &str| text.parse::<usize>().ok();
        let Some((at, row)) = name.strip_prefix('#').and_then(number).zip(number(value.as_str()))
        else {
            return vec![format!("{name}={value}")];
        };
        let group = &self.sweep.groups[at];
        let cells = group.columns.iter().zip(&group.rows[row].values);
        cells.map(|(column, value)| format!("{}={value}", column.name)).collect()
    }
}

impl Constraint {
    fn names(&self, name: &str) -> bool {
        let unquoted = self.text.split('"').step_by(2);
        let mut words =
            unquoted.flat_map(|it| it.split(|it: char| !it.is_alphanumeric() && it != '_'));
        words.any(|it| it.eq_ignore_ascii_case(name))
    }
}

impl Group {
    fn distinct(&self, column: usize) -> Vec<Value> {
        let mut values: Vec<_> = self.rows.iter().map(|it| it.values[column].clone()).collect();
        values.sort();
        values.dedup();
        values
    }
}

impl Sweep {
    fn constrains(&self, name: &str) -> bool {
        self.constraints.iter().any(|it| it.names(name))
    }

    fn check_constrained_groups(&self) -> Result<(), Problem> {
        for group in self.groups.iter().filter(|it| it.columns.len() > 1 && !it.is_staged) {
            for (at, Column { name, .. }) in group.columns.iter().enumerate() {
                let Some(constraint) = self.constraints.iter().find(|it| it.names(name)) else {
                    continue;
                };
                let (rows, values) = (group.rows.len(), group.distinct(at).len());
                if rows * values > MAX_ROWS_TIMES_VALUES {
                    let error = Diagnostic::error(format!(
                        "`{name}` has {values} values in a group of {rows} rows; for a constraint, \
                         the two multiplied may be at most {MAX_ROWS_TIMES_VALUES}"
                    ));
                    let help = "leave the unwanted rows out of the group, or select with `-p`";
                    return Err(constraint.place.report(name, error.help(help)));
                }
            }
        }
        Ok(())
    }

    /// The groups that instances choose among. Every instance has all the stages.
    pub fn unstaged(&self) -> Vec<usize> {
        (0..self.groups.len()).filter(|&at| !self.groups[at].is_staged).collect()
    }

    /// Keeps only a covering array of what the constraints allow. The groups of the `refined`
    /// parameters keep all their rows beside each setting of the others.
    pub fn thin(&mut self, cover: Cover, refined: &[&str]) -> Result<(), Problem> {
        let all = self.unstaged();
        let holds = |at: usize, such: &dyn Fn(&str) -> bool| {
            self.groups[at].columns.iter().any(|it| such(&it.name))
        };
        let whole: Vec<usize> =
            all.iter().copied().filter(|&at| holds(at, &|it| refined.contains(&it))).collect();
        let mut modelled = all.clone();
        modelled.retain(|&at| !whole.contains(&at) || holds(at, &|it| self.constrains(it)));
        let varying = modelled.iter().filter(|&&at| self.groups[at].rows.len() > 1).count();
        let order = match cover {
            Cover::Order(order) if order < varying => Some(order),
            _ if self.constraints.is_empty() => return Ok(()),
            _ => None,
        };
        if let (Some(first), []) = (self.constraints.first(), &modelled[..]) {
            return Err(first.place.error("", "this constraint names no parameter that may vary"));
        }
        let refuse = |error| self.problem(&error);
        self.check_constrained_groups()?;
        let space = Space::new(self, modelled, order.unwrap_or(1)).map_err(refuse)?;
        let (mut table, multiplied) = match order {
            Some(_) => {
                let suite = space.model.generate_with(&Options::default().order(1));
                (suite.map_err(refuse)?.rows().map(|row| space.choice(&row)).collect(), whole)
            }
            None => (vec![vec![0; self.groups.len()]], all),
        };
        table.iter_mut().for_each(|choice| multiplied.iter().for_each(|&at| choice[at] = 0));
        table.sort_unstable();
        table.dedup();
        let sizes = multiplied.iter().map(|&at| self.groups[at].rows.len() as f64);
        let count = table.len() as f64 * sizes.product::<f64>();
        if count > MAX_INSTANCES {
            return Err(self.groups[0].too_many(count));
        }
        for &at in &multiplied {
            let rows = 0..self.groups[at].rows.len();
            let vary = |choice: &Choice, row| [&choice[..at], &[row], &choice[at + 1..]].concat();
            table =
                table.iter().flat_map(|it| rows.clone().map(move |row| vary(it, row))).collect();
        }
        if let Some(first) = self.constraints.first().filter(|_| !multiplied.is_empty()) {
            let rows = table.iter().map(|it| space.levels(it).into_iter().map(Some));
            let (_, forbidden) = space.model.starting_with(rows).map_err(refuse)?;
            let mut numbers = 0..;
            table
                .retain(|_| numbers.next().is_some_and(|it| forbidden.binary_search(&it).is_err()));
            if table.is_empty() {
                return Err(first.place.error("", "no instance satisfies the constraints"));
            }
        }
        table.sort_unstable();
        self.table = Some(table);
        Ok(())
    }

    /// The first fault of the model, at the constraint that it is about.
    fn problem(&self, error: &Error) -> Problem {
        let fault = error.diagnostics().iter().find(|it| it.is_error());
        let mut fault = fault.cloned().unwrap_or_else(|| Diagnostic::error(error.to_string()));
        let span = std::mem::take(&mut fault.labels).first().map(|it| it.span);
        let before = span.and_then(|it| error.text().get(..it.start)).unwrap_or_default();
        let part = span.and_then(|it| error.text().get(it.range())).unwrap_or_default();
        let constraint = self.constraints.get(before.matches('\n').count());
        match constraint.or(self.constraints.last()) {
            Some(it) if span.is_some() || error.kind() != ErrorKind::TooLarge => {
                it.place.report(part.trim(), fault)
            }
            _ => self.groups[0].place.report("", fault),
        }
    }
}
