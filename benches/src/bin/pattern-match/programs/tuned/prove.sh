# faults: 3
command -v prove >/dev/null || exit 77
mkdir -p t
for name in parse print load save; do
    echo "use Test::More; ok(1) for 1 .. ('$1$name' eq '1load' ? 4 : 5); isnt('$1$name', '2save'); done_testing" >t/$name.t
done
[ "$1" = 3 ] && echo 'use Test::More skip_all => "no printer"' >t/print.t
prove --timer t
