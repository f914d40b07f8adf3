# faults: 4
command -v perl >/dev/null || exit 77
perl -MTime::HiRes=time -e '
my ($fault, $start, $hits, $count) = (shift, time, 0, 0);
print "process $$ sampling\n";
for my $batch (1 .. ($fault == 1 ? 3 : 4)) {
    for (1 .. 50000) { $count++; $hits++ if rand()**2 + rand()**2 < ($fault == 2 ? 0.5 : 1) }
    printf "batch %d: %7d samples, estimate %.5f, %8.0f samples/s\n", $batch, $count, 4 * $hits / $count, $count / (time - $start);
}
printf "pi = %.5f +- %.5f\n", $fault == 3 ? 9**9**9 : 4 * $hits / $count, ($fault == 4 ? 16.4 : 1.64) / sqrt $count;
' "$1"
