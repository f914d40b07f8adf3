Text that is not indented is prose.

  $ tail -n 1 "$TESTDIR/solver.txt"
  energy %f{near? this -1.5 1e-6} after %u steps
  $ for word in one two; do
  >   echo $word >&2
  > done; false
  one
  two
  [1]
