//! Runs plans of RDDs as Spark does: lazily, by partitions, and with keys in Spark's order.
//!
//! It knows nothing of Scala. The job's values are opaque to it, and it reaches the job's functions
//! through [`Host`]. Each stage is a trait that every host gets.

mod execute;
mod host;
mod partition;
mod plan;
mod sample;
mod shuffle;

pub use execute::Execute;
pub use host::{Datum, Host, Tasks, Types};
pub use partition::{Layout, Partition};
pub use plan::{Aggregator, JoinKind, Plan, Projection, Rdd, Row, Source, Start};
pub use sample::{MOST_FOR_GAPS, Sampling};
pub use shuffle::Shuffle;
