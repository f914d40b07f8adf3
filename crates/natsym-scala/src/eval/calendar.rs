//! `java.util.Calendar`, in UTC and the US locale.

use std::cell::RefCell;

use super::time::{date_of, long, millis_of, shifted};
use super::{Eval, Invocation, Machine, Native, Value};
use crate::ir::Site;
use natsym_core::scalar::{Cmp, Op, Prim, Term, date};
use natsym_core::trace::Hazard;

/// Each field's name, its number, its letter in a date's format, and its unit.
const FIELDS: &[(&str, i32, char, &str)] = &[
    ("YEAR", 1, 'y', "Years"),
    ("MONTH", 2, 'M', "Months"),
    ("WEEK_OF_YEAR", 3, 'w', "Weeks"),
    ("DATE", 5, 'd', "Days"),
    ("DAY_OF_MONTH", 5, 'd', "Days"),
    ("DAY_OF_YEAR", 6, 'D', "Days"),
    ("DAY_OF_WEEK", 7, 'E', "Days"),
    ("HOUR", 10, 'K', "Hours"),
    ("HOUR_OF_DAY", 11, 'H', "Hours"),
    ("MINUTE", 12, 'm', "Minutes"),
    ("SECOND", 13, 's', "Seconds"),
    ("MILLISECOND", 14, 'S', "Millis"),
];

pub(super) fn constant(name: &str) -> Option<i32> {
    let days = [6, 0, 1, 2, 3, 4, 5].map(|at| date::WEEKDAYS[at]).into_iter().zip(1..);
    let mut all = (FIELDS.iter().map(|field| (field.0, field.1)))
        .chain(days)
        .chain(date::MONTHS.into_iter().zip(0..))
        .chain([("SHORT", 1), ("LONG", 2)]);
    all.find(|it| it.0.to_uppercase() == name).map(|it| it.1)
}

/// A field's letter and unit.
fn field(number: &Value<'_>) -> Option<(char, &'static str)> {
    FIELDS.iter().find(|it| number.prim() == Some(&Prim::Int(it.1))).map(|it| (it.2, it.3))
}

fn get(millis: &Term, letter: char) -> Term {
    let field = Term::of(Op::DateField(letter), std::slice::from_ref(millis));
    // Months count from 0, and weeks start on Sunday.
    match letter {
        'M' => Term::of(Op::Sub, &[field, 1.into()]),
        'E' => Term::of(Op::Add, &[Term::of(Op::Rem, &[field, 7.into()]), 1.into()]),
        _ => field,
    }
}

impl<'p> Machine<'p> {
    /// The present time, with the year, month, day and time of day that are given.
    pub(super) fn new_calendar(&mut self, invocation: &Invocation<'p>) -> Eval<'p> {
        let is_setting = |arg: &Value<'p>| matches!(arg, Value::Library(_));
        let time = match &invocation.args[..] {
            args if args.iter().all(is_setting) => RefCell::new(self.now().into()),
            _ => {
                let time = RefCell::new(0_i64.into());
                self.calendar_method(&time, &invocation.instead("set", invocation.args.clone()))?;
                time
            }
        };
        Ok(Value::native(Native::Calendar(time)))
    }

    pub(super) fn calendar_method(
        &mut self,
        time: &RefCell<Term>,
        invocation: &Invocation<'p>,
    ) -> Eval<'p> {
        let (millis, site) = (time.borrow().clone(), invocation.site);
        let changed = match (invocation.name, &invocation.args[..]) {
            ("setTime", [date]) if let Some(new) = millis_of(date) => new.clone(),
            ("setTimeInMillis", [Value::Scalar(new)]) => long(new),
            ("setTimeZone", [Value::Library("UTC")]) => millis,
            ("clear", []) => 0_i64.into(),
            ("add", [number, Value::Scalar(amount)]) if let Some((_, unit)) = field(number) => {
                shifted(&millis, amount, unit).ok_or_else(|| invocation.unknown("Calendar"))?
            }
            ("set", [number, Value::Scalar(new)])
                if let Some((letter, unit)) = field(number).filter(|it| it.0 != 'w') =>
            {
                self.set_field(&millis, (letter, unit), new, site)?
            }
            ("set", [_, _, _, ..]) if let Some(parts) = invocation.terms() => {
                let first = Term::of(Op::Sub, &[1.into(), get(&millis, 'd')]);
                let mut moved = shifted(&millis, &first, "Days").unwrap_or(millis);
                for (new, number) in parts.iter().zip([1, 2, 5, 11, 12, 13]) {
                    let field = field(&number.into()).unwrap_or_default();
                    moved = self.set_field(&moved, field, new, site)?;
                }
                moved
            }
            _ => return self.read_calendar(millis, invocation),
        };
        time.replace(changed);
        Ok(Value::unit())
    }

    fn set_field(
        &mut self,
        millis: &Term,
        (letter, unit): (char, &str),
        new: &Term,
        site: Site,
    ) -> Eval<'p, Term> {
        let amount = Term::of(Op::Sub, &[new.clone(), get(millis, letter)]);
        let moved = shifted(millis, &amount, unit).unwrap_or_else(|| millis.clone());
        // Java carries a day past its month's end only when it is read, after any other `set`.
        let day = match letter {
            'y' | 'M' => get(millis, 'd'),
            'd' => new.clone(),
            _ => return Ok(moved),
        };
        match self.recorder.guard(
            &get(&moved, 'd').compare(Cmp::Eq, &day),
            Hazard::Assumption,
            site,
        ) {
            true => Ok(moved),
            false => Err(self.beyond("setting a day that its month does not have", site)),
        }
    }

    fn read_calendar(&mut self, millis: Term, invocation: &Invocation<'p>) -> Eval<'p> {
        Ok(match (invocation.name, &invocation.args[..]) {
            ("get", [number]) if let Some((letter, _)) = field(number) => {
                get(&millis, letter).into()
            }
            ("getActualMaximum", [number]) if let Some(('d', _)) = field(number) => {
                get(&millis, 'L').into()
            }
            ("getDisplayName", [number, style, _])
                if let (Some((letter @ ('M' | 'E'), _)), Some(&Prim::Int(style @ (1 | 2)))) =
                    (field(number), style.prim()) =>
            {
                let pattern = letter.to_string().repeat(2 + style as usize);
                self.op(Op::FormatDate, &[millis, pattern.into()], invocation.site)?.into()
            }
            ("getTime", []) => date_of("Date", millis),
            ("getTimeInMillis", []) => millis.into(),
            ("clone", []) => Value::native(Native::Calendar(RefCell::new(millis))),
            ("before" | "after" | "compareTo", [other])
                if let Some(Native::Calendar(other)) = other.as_native() =>
            {
                let other = date_of("Date", other.borrow().clone());
                self.date_method(
                    "Date",
                    &millis,
                    &invocation.instead(invocation.name, vec![other]),
                )?
            }
            _ => return Err(invocation.unknown("Calendar")),
        })
    }
}
