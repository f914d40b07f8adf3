//! Functions of structs, arrays and maps.

use natsym_core::natural::Random;
use rand::RngExt;

use super::{Change, Function, PARTIAL, PLAIN, Site};
use crate::Value;
use crate::schema::Type;

pub const FUNCTIONS: &[Function] = &[
    Function {
        classes: "GetStructField",
        keeps_value: true,
        value: |it| item(it, field(it)?),
        invert: |it, wanted, _| with_item(it, field(it)?, wanted),
        ..PARTIAL
    },
    Function {
        classes: "GetArrayItem ElementAt GetMapValue",
        value: |it| item(it, index(it)?),
        invert: with_element,
        spoil: Some(|it| {
            matches!(it.call.args[0].ty(), Type::Array(_)).then(|| {
                (
                    0,
                    it.args[0]
                        .list()
                        .into_iter()
                        .flatten()
                        .take(index(it).unwrap_or(0))
                        .cloned()
                        .collect(),
                )
            })
        }),
        ..PARTIAL
    },
    Function {
        classes: "CreateArray",
        passes_null: false,
        value: |it| Some(it.args.iter().cloned().collect()),
        invert: |it, wanted, random| any_part(it, wanted, 1, random),
        ..PARTIAL
    },
    Function {
        classes: "CreateNamedStruct",
        passes_null: false,
        value: |it| Some(it.args.iter().skip(1).step_by(2).cloned().collect()),
        invert: |it, wanted, random| any_part(it, wanted, 2, random),
        ..PARTIAL
    },
    Function {
        classes: "Size",
        passes_null: false,
        value: |it| Some(Value::Int(it.args[0].list()?.len() as i64)),
        invert: |it, wanted, _| {
            Some((
                0,
                it.args[0]
                    .list()?
                    .iter()
                    .cycle()
                    .take(usize::try_from(wanted.int()?).ok().filter(|&it| it <= LONGEST)?)
                    .cloned()
                    .collect(),
            ))
        },
        ..PARTIAL
    },
    Function {
        classes: "ArrayContains",
        invert: |it, wanted, _| wanted.truth()?.then(|| with_item(it, 0, &it.args[1]))?,
        ..PARTIAL
    },
    Function {
        classes: "ArrayDistinct SortArray",
        invert: |_, wanted, _| Some((0, wanted.clone())),
        ..PLAIN
    },
    Function {
        classes: "Reverse",
        value: |it| reversed(&it.args[0]),
        invert: |_, wanted, _| Some((0, reversed(wanted)?)),
        ..PLAIN
    },
    // A generator gives an array of structs, one for each row that it makes.
    Function {
        classes: "Explode PosExplode",
        passes_null: false,
        value: explode,
        invert: implode,
        ..PARTIAL
    },
];

/// The longest array that is made to have a size.
const LONGEST: usize = 100;

/// Spark has one class to reverse an array and a text.
fn reversed(value: &Value) -> Option<Value> {
    match value {
        Value::Text(text) => Some(String::from_iter(text.chars().rev()).into()),
        _ => Some(value.list()?.iter().rev().cloned().collect()),
    }
}

fn field(site: &Site<'_>) -> Option<usize> {
    site.call.call()?.number
}

/// The place from 0 that the call takes from an array. It is none for a map.
fn index(site: &Site<'_>) -> Option<usize> {
    let is_array = matches!(site.call.args[0].ty(), Type::Array(_));
    usize::try_from(site.int(1)? - i64::from(site.call.class() == "ElementAt"))
        .ok()
        .filter(|&it| is_array && it < LONGEST)
}

fn item(site: &Site<'_>, at: usize) -> Option<Value> {
    site.args[0].list()?.get(at).cloned()
}

fn with_item(site: &Site<'_>, at: usize, wanted: &Value) -> Change {
    let mut items = site.args[0].list()?.to_vec();
    items.resize(items.len().max(at + 1), wanted.clone());
    items[at] = wanted.clone();
    Some((0, Value::List(items.into())))
}

fn with_element(site: &Site<'_>, wanted: &Value, _: &mut Random) -> Change {
    if !matches!(site.call.args[0].ty(), Type::Map(..)) {
        return with_item(site, index(site)?, wanted);
    }
    let others =
        site.args[0].list()?.iter().filter(|it| it.list().is_some_and(|it| it[0] != site.args[1]));
    Some((
        0,
        others
            .cloned()
            .chain([[site.args[1].clone(), wanted.clone()].into_iter().collect()])
            .collect(),
    ))
}

/// One of the parts that differ, where each is the last of `width` arguments.
fn any_part(site: &Site<'_>, wanted: &Value, width: usize, random: &mut Random) -> Change {
    let parts = (width - 1..site.args.len()).step_by(width).zip(wanted.list()?);
    let differing = Vec::from_iter(parts.filter(|(at, it)| site.args[*at] != **it));
    differing.get(random.random_range(0..differing.len().max(1))).map(|&(at, it)| (at, it.clone()))
}

fn explode(site: &Site<'_>) -> Option<Value> {
    let (has_place, is_map) =
        (site.call.class() == "PosExplode", matches!(site.call.args[0].ty(), Type::Map(..)));
    let row = |(at, item): (usize, &Value)| {
        let fields = item.list().filter(|_| is_map).unwrap_or(std::slice::from_ref(item));
        has_place
            .then_some(Value::Int(at as i64))
            .into_iter()
            .chain(fields.iter().cloned())
            .collect::<Value>()
    };
    Some(site.args[0].list().into_iter().flatten().enumerate().map(row).collect())
}

fn implode(site: &Site<'_>, wanted: &Value, _: &mut Random) -> Change {
    let item = |row: &Value| match (site.call.args[0].ty(), row.list()?) {
        (Type::Map(..), [.., key, value]) => {
            (!key.is_null()).then(|| [key.clone(), value.clone()].into_iter().collect())
        }
        (_, fields) => fields.last().cloned(),
    };
    Some((0, wanted.list()?.iter().map(item).collect::<Option<Value>>()?))
}
