# faults: 3
# dd, curl's progress meter on a local file, and the shell's timer.
command -v curl >/dev/null && command -v bash >/dev/null || exit 77
dd if=/dev/zero of=blob bs=64k count=$(($1 == 1 ? 99 : 100))
[ "$1" = 2 ] && printf x | dd of=blob conv=notrunc status=none
curl -o copy "file://$PWD/blob$([ "$1" = 3 ] && echo s)"
bash -c 'time sha256sum copy'
ls -l copy
