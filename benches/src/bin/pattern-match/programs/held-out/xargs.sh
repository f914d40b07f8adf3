# faults: 3
# Files compressed in parallel, then listed from an archive.
command -v gzip >/dev/null || exit 77
rm -rf logs; mkdir logs
for size in 100 200 300 400 500 600; do seq $((size + ($1 == 1 && size == 300) * 50)) >logs/day$size.log; done
[ "$1" = 2 ] && rm logs/day500.log
ls logs/*.log | xargs -P 4 -n 1 sh -c 'echo "$(gzip -nv "$0" 2>&1)"'
[ "$1" = 3 ] && chmod 600 logs/day100.log.gz
tar --sort=name -cf logs.tar logs && tar -tvf logs.tar
