cd crates/vvrun/examples/convergence
# The pages name clusters that are not here, so their jobs run as local processes.
vvrun() { command vvrun "${@/batchsys=slurm/batchsys=subprocs}"; }
