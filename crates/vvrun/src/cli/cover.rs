//! The value of `--cover`, and of the `cover` directive.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// How much of a sweep runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cover {
    All,
    /// Every combination of the values of any so many parameters.
    Order(usize),
}

impl FromStr for Cover {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.parse() {
            Ok(order @ 1..) => Ok(Self::Order(order)),
            _ if text == "all" => Ok(Self::All),
            _ => Err("expected `all`, or how many parameters to combine, such as 2"),
        }
    }
}
