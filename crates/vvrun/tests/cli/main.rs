//! Runs the real command on generated suites.

mod batch;
mod checks;
mod dependencies;
mod environment;
mod extrapolation;
mod golds;
mod headers;
mod ids;
mod mpi;
mod performance;
mod plugins;
mod processes;
mod project;
mod released;
mod reports;
mod reruns;
mod resources;
mod schedulers;
mod scripts;
mod selection;
mod slurm;
mod sweeps;
mod vvtest;
mod watching;
