//! Rows as text: how a parsed model's values are printed, and how printed ones are known again.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use testkit_model::{Number, Value};

use super::{Model, Parameter, Traits};
use crate::{
    Error, Row,
    engine::Completer,
    problem::{Cell, Level},
    syntax,
};

const MAX_REMEMBERED_CELLS: usize = 1 << 20;

impl Model<Value> {
    /// Prints and reads this model's values.
    pub fn speller(&self) -> Speller<'_> {
        let turns = |(parameter, traits): (&Parameter<Value>, &Traits)| {
            vec![0; if traits.aliases.is_empty() { 0 } else { parameter.values.len() }]
        };
        Speller {
            model: self,
            turns: self.parameters.iter().zip(&self.plan.traits).map(turns).collect(),
            known: self.parameters.iter().map(|_| OnceCell::new()).collect(),
            completer: None,
            decided: FxHashMap::default(),
        }
    }
}

/// Turns rows into text and text into values, with the model's aliases and case rules.
pub struct Speller<'a> {
    model: &'a Model<Value>,
    /// By column and level, how often it has been printed. Empty without aliases.
    turns: Vec<Vec<usize>>,
    known: Vec<OnceCell<Known<'a>>>,
    completer: Option<Completer>,
    /// By a result and the inputs that bear on it, whether they decide it.
    decided: FxHashMap<(usize, Vec<Cell>), bool>,
}

struct Known<'a> {
    exact: FxHashMap<&'a str, usize>,
    /// `None` where two values share the key.
    loose: FxHashMap<String, Option<usize>>,
}

impl<'a> Speller<'a> {
    /// What a result column shows where the constraints do not decide it.
    pub const UNDECIDED: &'static str = "?";

    /// The texts of a row of this model. A value's aliases take turns from one call to the next.
    pub fn spell(&mut self, row: &Row<Value>) -> Result<Vec<&'a str>, Error> {
        let mut texts = Vec::with_capacity(row.levels.len());
        for (column, &level) in row.levels.iter().enumerate() {
            let name = self.model.parameters[column].values[level as usize].as_str();
            let traits = &self.model.plan.traits[column];
            texts.push(match self.turns[column].get_mut(level as usize) {
                _ if traits.is_result => match self.is_decided(&row.levels, column)? {
                    true => name,
                    false => Self::UNDECIDED,
                },
                None => name,
                Some(turn) => {
                    let aliases = &traits.aliases[level as usize];
                    let place = std::mem::replace(turn, (*turn + 1) % (aliases.len() + 1));
                    place.checked_sub(1).map_or(name, |alias| &aliases[alias])
                }
            });
        }
        Ok(texts)
    }

    /// Whether the row's inputs allow no other value of that result.
    fn is_decided(&mut self, row: &[Level], result: usize) -> Result<bool, Error> {
        let (model, fail) = (self.model, |failure| self.model.failure(failure));
        let completer = match &mut self.completer {
            Some(completer) => completer,
            None => self.completer.insert(Completer::new(&model.bare_problem()).map_err(fail)?),
        };
        let inputs =
            completer.linked(result).iter().filter(|&&column| !model.plan.traits[column].is_result);
        let question = (result, inputs.map(|&column| (column, row[column])).collect());
        if let Some(&known) = self.decided.get(&question) {
            return Ok(known);
        }
        let (mut cells, mut is_decided) = (question.1.clone(), true);
        for other in
            (0..model.parameters[result].values.len() as Level).filter(|&l| l != row[result])
        {
            cells.push((result, other));
            if completer.row_with(&cells).map_err(fail)?.is_some() {
                is_decided = false;
                break;
            }
            cells.pop();
        }
        if self.decided.len() * cells.len() < MAX_REMEMBERED_CELLS {
            self.decided.insert(question, is_decided);
        }
        Ok(is_decided)
    }

    /// The position of the parameter with this name.
    pub fn parameter(&self, name: &str) -> Option<usize> {
        self.model.scope.find(name)
    }

    /// Whether that parameter is a result column.
    pub fn is_result(&self, parameter: usize) -> bool {
        self.model.plan.traits[parameter].is_result
    }

    /// The position of the one value of that parameter that `text` can mean: by its name or an
    /// alias, with or without a negative prefix, or as the same number or truth spelt otherwise.
    pub fn value(&self, parameter: usize, text: &str) -> Option<usize> {
        // Thousands of features would otherwise each send the reader to a hash table of their own.
        if let [off, on] = &self.model.parameters[parameter].values[..]
            && let Some(level) = [off, on].iter().position(|value| value.as_str() == text)
            && self.turns[parameter].is_empty()
        {
            return Some(level);
        }
        let known = self.known[parameter].get_or_init(|| self.index(parameter));
        known.exact.get(text).copied().or_else(|| *known.loose.get(&self.loose_key(text))?)
    }

    /// The model's own copy of `text`, if that is exactly a name of one of the parameter's values.
    pub fn alias(&self, parameter: usize, text: &str) -> Option<&'a str> {
        let known = self.known[parameter].get_or_init(|| self.index(parameter));
        known.exact.get_key_value(text).map(|(&name, _)| name)
    }

    /// A printed value of that parameter without the prefix that marks it as negative.
    pub fn unmarked<'t>(&self, parameter: usize, text: &'t str) -> &'t str {
        let traits = &self.model.plan.traits[parameter];
        let level = self.alias(parameter, text).and_then(|name| self.value(parameter, name));
        level.map_or(text, |level| traits.without_prefix(level, text))
    }

    fn loose_key(&self, text: &str) -> String {
        match syntax::number(text) {
            Some(Number::Integer(integer)) => integer.to_string(),
            Some(float) => float.to_f64().to_string(),
            None if ["true", "false"].iter().any(|truth| truth.eq_ignore_ascii_case(text)) => {
                syntax::fold(text)
            }
            None => self.model.scope.key(text),
        }
    }

    fn index(&self, column: usize) -> Known<'a> {
        let (values, traits) =
            (&self.model.parameters[column].values, &self.model.plan.traits[column]);
        let names = values.iter().map(Value::as_str).enumerate();
        let aliases = traits
            .aliases
            .iter()
            .enumerate()
            .flat_map(|(l, all)| all.iter().map(move |alias| (l, &alias[..])));
        let mut known = Known { exact: FxHashMap::default(), loose: FxHashMap::default() };
        for (level, name) in names.chain(aliases) {
            known.exact.entry(name).or_insert(level);
            for name in [name, traits.without_prefix(level, name)] {
                let meaning = known.loose.entry(self.loose_key(name)).or_insert(Some(level));
                *meaning = meaning.filter(|&first| first == level);
            }
        }
        known
    }
}
