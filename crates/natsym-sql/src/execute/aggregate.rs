//! Aggregates, over a group or over a window's frame.

use std::ops::Range;

use super::{Executor, Outer, Scope, Stop};
use crate::functions::quotient;
use crate::plan::wire::Frame;
use crate::plan::{Call, Expr, SortKey};
use crate::schema::Type;
use crate::{Row, Value};

/// The aggregates whose value does not rest on the order of their rows, but for rounding.
const ORDERLESS: &str = "Count Sum Average Min Max StddevSamp StddevPop VarianceSamp VariancePop";

/// The value of an aggregate of one argument, where it is plain.
fn fold(call: &Call, ty: &Type, rows: &[Row]) -> Option<Value> {
    let values =
        || rows.iter().filter(|row| !row.iter().any(Value::is_null)).filter_map(|it| it.first());
    let taken = || {
        rows.iter().filter_map(|it| it.first()).filter(|it| call.number.is_none() || !it.is_null())
    };
    let count = values().count() as i64;
    let exact_sum = || {
        values().try_fold((0i128, 0), |sum, it| {
            it.decimal().and_then(|it| Some((sum.0.checked_add(it.0)?, it.1)))
        })
    };
    let float_sum = || values().map(Value::number).sum::<Option<f64>>();
    Some(match (&*call.class, ty) {
        ("Count", _) => Value::Int(count),
        ("Min", _) => values().min().cloned().unwrap_or_default(),
        ("Max", _) => values().max().cloned().unwrap_or_default(),
        ("First", _) => taken().next().cloned().unwrap_or_default(),
        ("Last", _) => taken().next_back().cloned().unwrap_or_default(),
        ("CollectList" | "CollectSet", _) => values().cloned().collect(),
        ("Sum" | "Average", _) if count == 0 => Value::Null,
        ("Sum", Type::Double) => Value::Float(float_sum()?),
        ("Sum", _) => exact_sum().and_then(|(digits, scale)| Value::exact(digits, scale, ty))?,
        ("Average", Type::Double) => Value::Float(float_sum()? / count as f64),
        ("Average", _) => exact_sum().and_then(|(digits, scale)| {
            quotient(&Value::Decimal(digits, scale), &Value::Int(count), ty)
        })?,
        ("StddevSamp" | "VarianceSamp", _) if count > 1 => {
            let mean = float_sum()? / count as f64;
            let variance =
                values().filter_map(Value::number).map(|it| (it - mean).powi(2)).sum::<f64>()
                    / (count - 1) as f64;
            Value::Float(if call.class == "StddevSamp" { variance.sqrt() } else { variance })
        }
        _ => return None,
    })
}

/// The rows of a sorted partition that are in the frame of the row `at`, whose ties are `peers`.
fn frame_of(
    frame: Frame,
    rows: &[(Row, Row)],
    at: usize,
    peers: &Range<usize>,
    order: &[SortKey],
) -> Range<usize> {
    let edge = |offset: f64, is_end: bool| {
        let own = rows[at].0.first().and_then(Value::number);
        match own.filter(|_| offset != 0.0) {
            _ if frame.by_rows => {
                (at as f64 + offset + f64::from(is_end)).clamp(0.0, rows.len() as f64) as usize
            }
            None => {
                if is_end {
                    peers.end
                } else {
                    peers.start
                }
            }
            Some(own) => rows.partition_point(|(keys, _)| {
                let ahead =
                    keys[0].number().map(|it| if order[0].ascending { it - own } else { own - it });
                ahead.map_or(order[0].nulls_first, |it| it < offset || is_end && it == offset)
            }),
        }
    };
    let start = frame.from.map_or(0, |it| edge(it, false));
    start..frame.to.map_or(rows.len(), |it| edge(it, true)).max(start)
}

impl Executor<'_> {
    fn fold<'r>(
        &self,
        expression: &Expr,
        rows: impl Iterator<Item = &'r Row>,
        outer: Outer<'_>,
    ) -> Result<Value, Stop> {
        let (call, mut args) = (expression.call().ok_or(Stop::Throws)?, Vec::new());
        for row in rows {
            if self.all_hold(call.filter.as_slice(), &Scope { row, outer })? {
                args.push(self.values(&expression.args, row, outer)?);
            }
        }
        if call.is_distinct || call.class == "CollectSet" {
            self.settle(&mut args);
            args.dedup();
        }
        if args.len() > 1 && !ORDERLESS.split(' ').any(|it| it == call.class) {
            self.is_order_used.set(true);
        }
        fold(call, expression.ty(), &args)
            .map_or_else(|| self.calls.ask(expression, call, args), Ok)
    }

    pub(super) fn aggregate(
        &self,
        rows: Vec<Row>,
        keys: &[Expr],
        calls: &[Expr],
        outer: Outer<'_>,
    ) -> Result<Vec<Row>, Stop> {
        let mut groups = self.grouped(rows, keys, outer)?;
        if groups.is_empty() && keys.is_empty() {
            groups.push(Default::default());
        }
        let row = |(mut row, mut members): (Row, Vec<Row>)| {
            self.settle(&mut members);
            for call in calls {
                row.push(self.fold(call, members.iter(), outer)?);
            }
            Ok(row)
        };
        groups.into_iter().map(row).collect()
    }

    pub(super) fn window(
        &self,
        rows: Vec<Row>,
        keys: &[Expr],
        order: &[SortKey],
        calls: &[Expr],
        outer: Outer<'_>,
    ) -> Result<Vec<Row>, Stop> {
        let mut out = Vec::new();
        for (_, partition) in self.grouped(rows, keys, outer)? {
            let rows = self.sorted(partition, order, outer)?;
            let mut peers = 0..0;
            for (rank, ties) in rows.chunk_by(|a, b| a.0 == b.0).enumerate() {
                peers = peers.end..peers.end + ties.len();
                self.is_order_used.set(self.is_order_used.get() || ties.len() > 1);
                for at in peers.clone() {
                    let mut row = rows[at].1.clone();
                    for call in calls {
                        let frame = frame_of(
                            call.call().map(|it| it.frame).unwrap_or_default(),
                            &rows,
                            at,
                            &peers,
                            order,
                        );
                        row.push(match ranking(call, rows.len(), at, &peers, rank) {
                            Some(value) => value,
                            None if matches!(call.class(), "Lag" | "Lead" | "NthValue") => {
                                self.neighbour(call, &rows, at, frame, outer)?
                            }
                            None => self.fold(call, rows[frame].iter().map(|it| &it.1), outer)?,
                        });
                    }
                    out.push(row);
                }
            }
        }
        Ok(out)
    }

    /// The value in another row of the partition.
    fn neighbour(
        &self,
        call: &Expr,
        rows: &[(Row, Row)],
        at: usize,
        frame: Range<usize>,
        outer: Outer<'_>,
    ) -> Result<Value, Stop> {
        let count = call.args[1].literal().and_then(Value::int).unwrap_or(1);
        let places: Vec<usize> = match call.class() {
            "NthValue" => frame.collect(),
            _ if count == 0 => vec![at],
            class if (class == "Lead") == (count > 0) => (at + 1..rows.len()).collect(),
            _ => (0..at).rev().collect(),
        };
        let mut values: Row = places
            .iter()
            .map(|&it| self.value(&call.args[0], &Scope { row: &rows[it].1, outer }))
            .collect::<Result<_, _>>()?;
        values.retain(|it| !it.is_null() || call.call().is_some_and(|it| it.number.is_none()));
        match (values.get((count.unsigned_abs() as usize).saturating_sub(1)), call.args.get(2)) {
            (Some(value), _) => Ok(value.clone()),
            (None, Some(default)) => self.value(default, &Scope { row: &rows[at].1, outer }),
            (None, None) => Ok(Value::Null),
        }
    }
}

/// The value of a function of a row's place alone. `rank` counts the sets of ties before it.
fn ranking(
    call: &Expr,
    size: usize,
    at: usize,
    peers: &Range<usize>,
    rank: usize,
) -> Option<Value> {
    let from_one = |place: usize| Value::Int(place as i64 + 1);
    Some(match call.class() {
        "RowNumber" => from_one(at),
        "Rank" => from_one(peers.start),
        "DenseRank" => from_one(rank),
        "PercentRank" => Value::Float(peers.start as f64 / (size - 1).max(1) as f64),
        "CumeDist" => Value::Float(peers.end as f64 / size as f64),
        "NTile" => {
            // The first buckets take the rows that are left over.
            let buckets = usize::try_from(call.args[0].literal()?.int()?).ok()?;
            let (least, larger) = (size.checked_div(buckets)?, size % buckets);
            from_one(if at < larger * (least + 1) {
                at / (least + 1)
            } else {
                (at - larger) / least
            })
        }
        _ => return None,
    })
}
