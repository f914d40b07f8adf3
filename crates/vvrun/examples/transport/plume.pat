middle %f[middle] after %d[sweeps] sweeps
