//! `natsym`'s front end for Scala jobs on RDDs. Use it through that crate.
//!
//! Source goes through `syntax` and `lower` to the `ir`, which `eval` runs. RDD calls build the plans of `rdd`,
//! which runs them and knows the interpreter only as a `Host`.

mod arguments;
mod eval;
mod ir;
mod job;
mod jvm;
mod keys;
mod lower;
mod project;
mod rdd;
mod signature;
mod syntax;
mod version;

pub use job::{Job, JobOptions, Launch};
pub use version::SparkVersion;

/// The source on one line, with every statement's end and every expression's brackets written
/// out as natsym reads them. Tests have the compiler parse both.
pub fn explicit(name: &str, source: &str) -> Result<String, natsym_core::Error> {
    natsym_core::on_deep_stack(|| syntax::explicit(source))
        .map_err(|fault| natsym_core::Error::new(natsym_core::ErrorKind::Job, fault, name, source))
}
