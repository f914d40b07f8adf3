//! Runs the real command on generated suites.

mod batch;
mod checks;
mod dependencies;
mod headers;
mod plugins;
mod processes;
mod project;
mod reports;
mod reruns;
mod scripts;
mod selection;
mod slurm;
mod sweeps;
