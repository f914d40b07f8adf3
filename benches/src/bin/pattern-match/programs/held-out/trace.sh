# faults: 2
# A traced shell script that stages files in a temporary folder.
command -v bash >/dev/null || exit 77
bash -xc 'stage=$(mktemp -d); seq "$0" >"$stage/data"; stat -c "%n %s bytes, inode %i, %y" "$stage/data"
md5sum "$stage/data"; [ "$1" = 2 ] || rm -v "$stage/data"; rm -r "$stage"' $((10 + ($1 == 1))) "$1"
