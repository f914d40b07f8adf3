//! The workloads that need no outside data.

use serde::{Deserialize, Serialize};

use crate::generated;

#[derive(Clone, Serialize, Deserialize)]
pub struct Task {
    pub name: String,
    /// The model in PICT's language.
    pub text: String,
    pub order: usize,
    /// The smallest size known.
    pub record: Option<usize>,
    /// Sizes from the tools in `PUBLISHED`, in that order, with 0 for none.
    pub published: Vec<usize>,
}

#[rustfmt::skip]
pub const PUBLISHED: [&str; 11] = [
    "Pyrus", "TestAPI", "PICT (paper)", "QICT", "AETG", "PairTest", "TConfig", "CTS", "Jenny", "DDA",
    "AllPairs",
];

impl Task {
    pub fn new(name: &str, text: String, order: usize, record: Option<usize>) -> Self {
        Self { name: name.to_owned(), text, order, record, published: Vec::new() }
    }

    /// An unconstrained model with so many parameters of so many values, given as (values, count).
    pub fn shape(parts: &[(usize, usize)], order: usize, record: usize) -> Self {
        let name: Vec<String> =
            parts.iter().map(|(values, count)| format!("{values}^{count}")).collect();
        let sizes: Vec<usize> = parts.iter().flat_map(|&(size, count)| vec![size; count]).collect();
        Self::new(&name.join(" "), generated::parameters(&sizes), order, Some(record))
    }

    fn published(self, sizes: &[usize]) -> Self {
        Self { published: sizes.to_vec(), ..self }
    }
}

#[rustfmt::skip]
pub fn efficiency() -> Vec<Task> {
    let pairs = |parts, record| Task::shape(parts, 2, record);
    let computers = generated::parameters(&[5, 4, 4, 4, 5, 3, 9, 15]) + "{ P2, P3, P4, P5, P6, P7 } @ 2\n";
    vec![
        pairs(&[(3, 4)], 9).published(&[9, 9, 9, 9, 9, 9, 9, 9, 11, 0, 9]),
        pairs(&[(3, 13)], 15).published(&[20, 19, 18, 23, 15, 17, 15, 15, 18, 18, 18]),
        pairs(&[(4, 15), (3, 17), (2, 29)], 28).published(&[35, 0, 37, 46, 41, 34, 40, 39, 38, 35, 37]),
        pairs(&[(4, 1), (3, 39), (2, 35)], 21).published(&[27, 0, 27, 36, 28, 26, 30, 29, 28, 27, 27]),
        pairs(&[(2, 100)], 10).published(&[16, 0, 15, 16, 10, 15, 14, 10, 16, 15, 15]),
        pairs(&[(10, 20)], 155).published(&[196, 0, 210, 221, 180, 212, 231, 210, 193, 201, 210]),
        pairs(&[(6, 20)], 61).published(&[77]),
        Task::new("computers", computers, 1, Some(135)).published(&[137]),
    ]
}

pub fn speed() -> Vec<Task> {
    vec![
        Task::shape(&[(5, 10)], 4, 1125),
        Task::shape(&[(2, 50)], 4, 67),
        Task::shape(&[(4, 12)], 5, 2047),
        Task::shape(&[(3, 12)], 6, 1455),
        Task::shape(&[(10, 100)], 2, 213),
    ]
}

pub fn large() -> Vec<Task> {
    vec![
        Task::shape(&[(2, 1000)], 2, 14),
        Task::new("1000 constraints", generated::exclusions(300, 1000), 2, None),
    ]
}

pub fn constrained() -> Vec<Task> {
    let models = [
        ("exclusions 20", generated::exclusions(20, 10)),
        ("exclusions 40", generated::exclusions(40, 25)),
        ("exclusions 80", generated::exclusions(80, 40)),
        ("chain 6", generated::chain(6, 6)),
        ("switches 4", generated::switches(4, 3)),
        ("switches 8", generated::switches(8, 3)),
    ];
    let at =
        |order| models.iter().map(move |(name, text)| Task::new(name, text.clone(), order, None));
    at(2).chain(at(3)).collect()
}
