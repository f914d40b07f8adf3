//! serde_json's values.

use serde_json::{Map, Number, Value};

use crate::arbitrary::flat;
use crate::{Arbitrary, Generator, Source, any, one_of};

/// Stands for `Value` among the types that are being built.
const MARK: u128 = 1 << 10 | 1 << 42 | 1 << 74 | 1 << 106;

flat! {
    Number = |source| {
        let float = any().filter_map(Self::from_f64);
        one_of((any::<i64>().cast(), any::<u64>().cast(), float)).generate(source)
    };
}

impl Arbitrary for Map<String, Value> {
    fn arbitrary(source: &mut Source) -> Self {
        Vec::<(String, Value)>::arbitrary(source).into_iter().collect()
    }
}

impl Arbitrary for Value {
    fn arbitrary(source: &mut Source) -> Self {
        let node = source.enter("serde_json::Value", MARK, true);
        let value = match source.variant(&node, (4, 6), None, |variant, _| variant < 4) {
            0 => Self::Null,
            1 => Self::Bool(Arbitrary::arbitrary(source)),
            2 => Self::Number(Arbitrary::arbitrary(source)),
            3 => Self::String(Arbitrary::arbitrary(source)),
            4 => Self::Array(Arbitrary::arbitrary(source)),
            _ => Self::Object(Arbitrary::arbitrary(source)),
        };
        source.leave(node);
        value
    }
}
