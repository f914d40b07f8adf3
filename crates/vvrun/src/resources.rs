//! Named resources, such as licences or memory, that tests take from a stated pool.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

/// How much there is of one resource.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pool {
    pub name: String,
    pub size: u64,
    /// Whether each batch job has this much to itself, as it has the memory of its node.
    pub is_per_node: bool,
}

/// What a test takes of each pool, or what there is of each, in the order of the pools.
pub type Amounts = Vec<u64>;

/// The pools, and what each test of a workload takes. With no pool, `tests` may be empty.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Demands {
    pub pools: Vec<Pool>,
    pub tests: Vec<Amounts>,
}

/// Reads `4`, `512M` or `1.5GB`. Each unit is 1,024 of the one before.
pub fn amount(text: &str) -> Result<u64, String> {
    let digits = text.trim().trim_end_matches(char::is_alphabetic);
    let unit = text.trim()[digits.len()..].to_uppercase();
    let unit = unit.trim_end_matches("IB").trim_end_matches('B');
    let power = ["", "K", "M", "G", "T"].iter().position(|it| *it == unit);
    let number = digits.trim().parse::<f64>().ok().zip(power);
    let number = number.map(|(number, power)| (number * 1024f64.powi(power as i32), power));
    let number =
        number.filter(|&(it, power)| (0.0..1e18).contains(&it) && (power > 0 || it.fract() == 0.0));
    number
        .map(|it| it.0.ceil() as u64)
        .ok_or_else(|| format!("`{text}` is not an amount, such as `2` or `4G`"))
}

/// The pools that names and sizes such as `64G/node` state. Of two with one name, the later stands.
pub fn pools<'a>(stated: impl Iterator<Item = (&'a str, &'a str)>) -> Result<Vec<Pool>> {
    let pool = |(name, text): (&str, &str)| {
        let per_node = text.strip_suffix("/node");
        let size = amount(per_node.unwrap_or(text))
            .map_err(|it| anyhow!("the resource `{name}`: {it}"))?;
        Ok(Pool { name: name.to_owned(), size, is_per_node: per_node.is_some() })
    };
    stated.collect::<BTreeMap<_, _>>().into_iter().map(pool).collect()
}

/// What a test with these wishes takes of each pool. Of two with one name, the later stands.
pub fn taken<'a>(
    pools: &[Pool],
    wishes: impl Iterator<Item = (&'a str, String)>,
) -> Result<Amounts> {
    let mut amounts = vec![0; pools.len()];
    for (name, text) in wishes.collect::<BTreeMap<_, _>>() {
        let at = pools.iter().position(|it| it.name == name).with_context(|| {
            format!("it takes `{name}`, which has no pool; state one in vvrun.toml, or with --resource {name}=N")
        })?;
        amounts[at] = amount(&text).map_err(|it| anyhow!("the resource `{name}`: {it}"))?;
        ensure!(
            amounts[at] <= pools[at].size,
            "it takes {name}={text}, which is more than the pool has"
        );
    }
    Ok(amounts)
}

impl Demands {
    /// What a batch job of these tests gets, if `free` has enough for each of them alone. It leaves
    /// an equal share for each of the other jobs that want a pool, which `rivals` counts.
    pub fn for_job(
        &self,
        tests: &[usize],
        free: &[u64],
        rivals: impl Fn(usize) -> u64,
    ) -> Option<Self> {
        let tests: Vec<Amounts> =
            tests.iter().filter_map(|&it| self.tests.get(it).cloned()).collect();
        let share = |(at, pool): (usize, &Pool)| {
            let each = || tests.iter().map(|it| it[at]);
            let (largest, sum) = (each().max().unwrap_or(0), each().fold(0, u64::saturating_add));
            let sharers = if pool.is_per_node { 1 } else { 1 + rivals(at) };
            let size = (free[at] / sharers).clamp(largest, sum);
            (size <= free[at]).then(|| Pool { size, ..pool.clone() })
        };
        Some(Self {
            pools: self.pools.iter().enumerate().map(share).collect::<Option<_>>()?,
            tests,
        })
    }
}

#[test]
fn amounts_are_whole_or_have_a_unit() {
    assert_eq!(["3", "2K", "1.5 GiB", "1mb"].map(amount), [3, 2048, 3 << 29, 1 << 20].map(Ok));
    assert!(["", "1.5", "-1", "4X", "inf", "G", "1e30"].iter().all(|it| amount(it).is_err()));
}
