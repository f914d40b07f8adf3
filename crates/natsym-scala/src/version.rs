//! Which Spark natsym stands in for.

/// A line of Spark's releases. They print some collections in other words and orders.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SparkVersion {
    /// Spark 3.5, with Scala 2.12.
    #[default]
    Three,
    /// Spark 4, with Scala 2.13.
    Four,
}
