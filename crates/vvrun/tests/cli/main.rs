//! Runs the real command on generated suites.

mod batch;
mod checks;
mod dependencies;
mod headers;
mod mpi;
mod plugins;
mod processes;
mod project;
mod released;
mod reports;
mod reruns;
mod scripts;
mod selection;
mod slurm;
mod sweeps;
mod vvtest;
mod watching;
