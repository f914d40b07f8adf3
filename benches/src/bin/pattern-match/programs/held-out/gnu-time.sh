# faults: 2
[ -x /usr/bin/time ] || exit 77
seq $((50000 + ($1 == 1))) | shuf >numbers
/usr/bin/time sort $([ "$1" = 2 ] || printf %s -n) numbers -o sorted
wc sorted; tail -n 2 sorted; date
