use std::time::{Duration, Instant};

use rand::RngExt;
use testkit_model::Seed;

use super::{Solver, Unsolved};
use crate::natural::{Schema, Usage};
use crate::scalar::{Cmp, Num, Op, Prim, RowId, Term};
use crate::{Config, Input};

const COMPARISONS: [Cmp; 6] = [Cmp::Eq, Cmp::Ne, Cmp::Lt, Cmp::Le, Cmp::Gt, Cmp::Ge];

fn number(column: usize, num: Num) -> Term {
    let row = Term::row(RowId { table: 0, index: 0 }, "1,2".into());
    Term::of(Op::Parse(num), &[Term::of(Op::Field, &[row, ",".into(), 0.into(), column.into()])])
}

fn solve(hard: &[Term], soft: &[Term]) -> Result<Input, Unsolved> {
    let config = Config::parse("config", "input1 := Uniform(0, 9) | Uniform(0, 9)").unwrap();
    let (schema, mut random) = (Schema::new(&config, &Usage::default(), 1), Seed(0).stream(0));
    let deadline = Instant::now() + Duration::from_secs(3600);
    Solver::new(Input::new(&[vec!["1,2"]]), &schema, &mut random, deadline)
        .proving(true)
        .solve(hard, soft)
}

#[test]
fn solutions_hold_and_refutations_leave_out_no_cell() {
    let mut random = Seed(1).stream(0);
    let mut outcomes = [0; 2];
    for round in 0..120 {
        let (num, cells): (_, &[&str]) = match round % 2 {
            0 => (Num::Int, &["-3", "-1", "0", "1", "2", "3", "5", "2147483647", "-2147483648"]),
            _ => (Num::Double, &["-1", "-0.0", "0", "0.1", "2", "3", "1e300", "NaN", "Infinity"]),
        };
        let mut condition = || {
            let [a, b] = [0, 0].map(|_| number(random.random_range(0..2), num));
            let constant = Term::from(Prim::Int(random.random_range(0..4)).cast(num).unwrap());
            let (left, right) = match random.random_range(0..4) {
                0 => (Term::of(Op::Add, &[a, constant]), b),
                1 => (Term::of(Op::Sub, &[a, b]), constant),
                _ => (a, constant),
            };
            left.compare(COMPARISONS[random.random_range(0..6)], &right).being(random.random())
        };
        let hard = [condition(), condition(), condition()];
        let holds = |input: &Input| hard.iter().all(|it| input.satisfies(it));
        match solve(&hard, &[]) {
            Ok(input) => {
                assert!(holds(&input), "{round}");
                outcomes[0] += 1;
            }
            Err(Unsolved::Infeasible) => {
                let mut rows =
                    cells.iter().flat_map(|a| cells.iter().map(move |b| format!("{a},{b}")));
                assert_eq!(rows.find(|row| holds(&Input::new(&[vec![row]]))), None, "{round}");
                outcomes[1] += 1;
            }
            Err(Unsolved::Unknown) => {}
        }
    }
    assert!(outcomes[0] > 60 && outcomes[1] > 10, "{outcomes:?}");
}

#[test]
fn a_soft_condition_gives_way_to_a_hard_one() {
    let is = |column, value: i32| number(column, Num::Int).compare(Cmp::Eq, &value.into());
    let input = solve(&[is(0, 40)], &[is(0, 5), is(1, 7)]).unwrap();
    assert_eq!(&*input.tables[0][0], "40,7");
}
