//! Picks the code that drives a batch system.

use super::{Backend, Description, described, slurm, subprocs};
use crate::platform::{Allocation, Specs};

/// The batch system of this name. Inside a Slurm allocation, jobs are steps on its nodes.
pub fn backend(
    name: &str,
    description: Option<Description>,
    specs: &Specs,
    allocation: Option<Allocation>,
) -> Box<dyn Backend> {
    let (name, specs) = (name.to_owned(), specs.clone());
    match description {
        _ if allocation.is_some() => Box::new(subprocs::Subprocs::new(allocation)),
        Some(description) => Box::new(described::Described { name, description, specs }),
        None if name == "slurm" => Box::new(slurm::Slurm::new(specs)),
        None => Box::new(subprocs::Subprocs::new(None)),
    }
}
