solved with %s
residual %f{< this 1e-4}
error %f[err]
