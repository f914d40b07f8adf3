cp crates/pattern-match-cli/examples/* .
cp solver.txt run1.txt
sed 's/0\.013/0.016/; s/0x1d34e98/0x7f3a010/' solver.txt >run2.txt
sed 's/0\.013/0.011/; s/0x1d34e98/0x55e1c28/' solver.txt >run3.txt
printf '#!/bin/sh\ncat run3.txt\n' >solver
chmod +x solver
sed '3a restarting from the last step' run2.txt >run4.txt
printf 'step,energy,seconds\n1,-1.25,0.31\n2,-1.4999,0.62\n3,-1.5000002,0.90\n' >reference.csv
sed 's/-1.5000002/-1.5000003D+00/' reference.csv >output.csv
sed 's/-1.5000002/-1.5004/; s/0.62/0.75/' reference.csv >drifted.csv
cat >greet.sh <<'END'
echo "ready   after 3 ms"   # CHECK: ready after %<duration>
seq 100                     # CHECK: %...
echo "sum 5050"             # CHECK: sum %u{= this 5050}
END
