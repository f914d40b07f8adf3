solver on %u threads, workspace at %p{zero? (remainder this 8)}
%+ [%f] residual %f[+ residuals]
energy %f[energy]{near? this -1.5 1e-6} after %u{= this (length residuals)} steps
