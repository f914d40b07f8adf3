//! Small random models, each constraint as text and as a Rust closure that means the same.

use propgen::{Runner, Source};

pub const WORDS: [&str; 4] = ["ant", "Bee", "cat", "cow"];

/// Judges a row given as the position of each value.
pub type Test = Box<dyn Fn(&[usize]) -> bool>;

pub struct RandomModel {
    pub text: String,
    pub sizes: Vec<usize>,
    pub order: usize,
    /// The sets of columns to cover, as bits.
    pub sets: Vec<u32>,
    /// Whether there are sub-models or orders for one parameter.
    pub mixed: bool,
    /// By column, whether its second value is negative.
    pub negative: Vec<bool>,
    pub tests: Vec<Test>,
}

/// Even columns hold the numbers from -1 up, odd columns words.
pub fn spelling(column: usize, index: usize) -> String {
    if column.is_multiple_of(2) { (index as i64 - 1).to_string() } else { WORDS[index].into() }
}

pub fn runner(cases: usize) -> Runner {
    Runner::new().seed(0).cases(cases as _).regressions(false)
}

/// The text with a few stretches of it replaced by one of the `noise` characters.
pub fn mangled(text: &str, noise: &str, source: &mut Source) -> String {
    let (mut text, noise) = (Vec::from_iter(text.chars()), Vec::from_iter(noise.chars()));
    for _ in 0..source.draw(1..=3) {
        let place = source.draw(0..=text.len());
        let end = text.len().min(place + source.draw(0..4));
        text.splice(place..end, [noise[source.draw(0..noise.len())]]);
    }
    String::from_iter(text)
}

struct Dice<'a> {
    source: &'a mut Source,
    sizes: Vec<usize>,
}

impl Dice<'_> {
    fn below(&mut self, limit: usize) -> usize {
        self.source.draw(0..limit)
    }

    fn column(&mut self, parity: usize) -> usize {
        self.below((self.sizes.len() + 1 - parity) / 2) * 2 + parity
    }

    #[expect(clippy::type_complexity)]
    fn number(&mut self, depth: usize) -> (String, Box<dyn Fn(&[usize]) -> i64>) {
        let choice = self.below(if depth == 0 { 3 } else { 8 });
        if choice == 0 {
            let number = self.below(5) as i64 - 2;
            return (number.to_string(), Box::new(move |_| number));
        } else if choice < 3 {
            let column = self.column(0);
            return (format!("[P{column}]"), Box::new(move |row| row[column] as i64 - 1));
        }
        let [(x, a), (y, b), (z, c)] = [(); 3].map(|()| self.number(depth - 1));
        match choice {
            3 => (format!("({x} - {y} + {z})"), Box::new(move |r| a(r) - b(r) + c(r))),
            4 => (format!("({x} + {y} * {z})"), Box::new(move |r| a(r) + b(r) * c(r))),
            5 => (format!("({x} % 3)"), Box::new(move |r| a(r) % 3)),
            6 => (format!("({x} / 3 * 6)"), Box::new(move |r| a(r) * 2)),
            _ => (format!("-({x})"), Box::new(move |r| -a(r))),
        }
    }

    fn comparison(&mut self) -> (&'static str, fn(std::cmp::Ordering) -> bool) {
        use std::cmp::Ordering as O;
        let tests = [O::is_eq, O::is_ne, O::is_lt, O::is_le, O::is_gt, O::is_ge];
        let choice = self.below(6);
        (["=", "<>", "<", "<=", ">", ">="][choice], tests[choice])
    }

    fn condition(&mut self, depth: usize) -> (String, Test) {
        let (column, other) = (self.column(1), self.column(1));
        let [first, second] = [(); 2].map(|()| self.below(self.sizes[column]));
        let (word, next) = (WORDS[first].to_uppercase(), WORDS[second]);
        let (sign, test) = self.comparison();
        match self.below(if depth == 0 { 6 } else { 10 }) {
            0 => (
                format!("[p{column}] {sign} \"{word}\""),
                Box::new(move |r| test(r[column].cmp(&first))),
            ),
            1 => (
                format!("[P{column}] {sign} [P{other}]"),
                Box::new(move |r| test(r[column].cmp(&r[other]))),
            ),
            2 => (
                format!("[P{column}] in {{\"{word}\", \"{next}\"}}"),
                Box::new(move |r| r[column] == first || r[column] == second),
            ),
            3 => (format!("[P{column}] NOT LIKE \"C?*\""), Box::new(move |r| r[column] < 2)),
            4 => {
                let (x, a) = self.number(1);
                (format!("{x} NOT IN {{-1, 2.0}}"), Box::new(move |r| ![-1, 2].contains(&a(r))))
            }
            5 => {
                let [(x, a), (y, b)] = [2, 1].map(|depth| self.number(depth));
                (format!("{x} {sign} {y}"), Box::new(move |r| test(a(r).cmp(&b(r)))))
            }
            choice => {
                let [(x, a), (y, b), (z, c)] = [(); 3].map(|()| self.condition(depth - 1));
                match choice {
                    6 => (format!("({x} OR {y} AND {z})"), Box::new(move |r| a(r) || b(r) && c(r))),
                    7 => (format!("(NOT {x} OR\n{y})"), Box::new(move |r| !a(r) || b(r))),
                    8 => (format!("(({x}) = ({y}))"), Box::new(move |r| a(r) == b(r))),
                    _ => (format!("(({x}) <> ({y}))"), Box::new(move |r| a(r) != b(r))),
                }
            }
        }
    }

    fn constraint(&mut self) -> (String, Test) {
        let [(x, a), (y, b), (z, c)] = [1, 2, 1].map(|depth| self.condition(depth));
        match self.below(4) {
            0 => (y, b),
            1 => (
                format!("IF {x} THEN {y} ELSE {z}"),
                Box::new(move |r| if a(r) { b(r) } else { c(r) }),
            ),
            _ => (format!("if {x} then {y}"), Box::new(move |r| !a(r) || b(r))),
        }
    }
}

pub fn random_model(source: &mut Source) -> RandomModel {
    let mut dice = Dice { source, sizes: Vec::new() };
    let width = 2 + dice.below(5);
    dice.sizes = (0..width).map(|_| 1 + dice.below(4).max(dice.below(4))).collect();
    let (order, style) = (1 + dice.below(width), dice.below(4));
    let negative: Vec<bool> =
        (0..width).map(|c| style % 2 == 1 && dice.sizes[c] > 1 && dice.below(2) == 0).collect();
    let own: Vec<_> = (0..width)
        .map(|_| (style > 1 && dice.below(3) == 0).then(|| 1 + dice.below(width)))
        .collect();
    let mut text = String::new();
    for (column, &size) in dice.sizes.iter().enumerate() {
        let prefix = |index| if negative[column] && index == 1 { "~" } else { "" };
        let values: Vec<_> =
            (0..size).map(|index| prefix(index).to_owned() + &spelling(column, index)).collect();
        let own = own[column].map_or(String::new(), |order| format!(" @{order}"));
        text += &format!("P{column}{own}: {}\n", values.join(", "));
    }
    let members = |set: u32| (0..width).filter(move |column| set >> column & 1 == 1);
    let mut sub_models = Vec::new();
    for _ in 0..dice.below(4) {
        let set = 1 + dice.below((1 << width) - 1) as u32;
        let order = 1 + dice.below(set.count_ones() as usize);
        let names: Vec<_> = members(set).rev().map(|column| format!("P{column}")).collect();
        text += &format!("{{ {} }} @ {order}\n", names.join(", "));
        sub_models.push((set, order));
    }
    let is_promised = |&set: &u32| {
        let size = |set: u32| set.count_ones() as usize;
        let is_member = |column: usize| sub_models.iter().any(|sub| sub.0 >> column & 1 == 1);
        let outer_order =
            |column: usize| own[column].filter(|_| !is_member(column)).unwrap_or(order);
        let inside = |&(sub, order): &(u32, usize)| {
            set & !sub == 0 && members(set).any(|c| own[c].unwrap_or(order) >= size(set))
        };
        sub_models.iter().any(inside)
            || members(set).any(|column| outer_order(column) == size(set))
                && sub_models.iter().all(|&(sub, order)| size(set & sub) <= order)
    };
    let sets = (1..1 << width).filter(is_promised).collect();
    let mixed = !sub_models.is_empty() || own.iter().any(Option::is_some);
    let mut tests = Vec::new();
    for _ in 0..dice.below(4) {
        let (constraint, test) = dice.constraint();
        text += &format!("{constraint};\n");
        tests.push(test);
    }
    let marks = negative.clone();
    tests.push(Box::new(move |row| {
        row.iter().zip(&marks).filter(|&(&index, &marked)| marked && index == 1).count() < 2
    }));
    RandomModel { text, sizes: dice.sizes, order, sets, mixed, negative, tests }
}
