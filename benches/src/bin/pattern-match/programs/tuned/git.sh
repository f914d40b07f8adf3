# faults: 3
command -v git >/dev/null || exit 77
rm -rf repo; git init -q -b main repo; cd repo
git config user.name build; git config user.email build@example.com
seq 10 >a.txt; git add .; git commit -m "Add a" --date "$(shuf -i 1700000000-1800000000 -n 1)"
seq $(($1 == 1 ? 14 : 12)) >a.txt; echo b >b.txt; [ "$1" = 2 ] && chmod +x b.txt; git add .
git commit -m "Add b$([ "$1" = 3 ] && echo ' again')"
git log --stat
