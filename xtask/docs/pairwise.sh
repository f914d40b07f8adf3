cp crates/pairwise-cli/examples/* .
pairwise browsers.pict >cases.tsv 2>/dev/null
awk -v OFS='\t' '{ print $0, NR == 1 ? "result" : /Firefox\t360/ ? "fail" : "pass" }' cases.tsv >results.tsv
mkdir -p ~/.local/share/bash-completion/completions ~/.local/share/man/man1
