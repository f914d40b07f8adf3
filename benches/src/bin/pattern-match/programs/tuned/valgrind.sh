# faults: 3
command -v valgrind >/dev/null || exit 77
[ -x list ] || printf %s '#include <stdio.h>
#include <stdlib.h>
int main(int c, char **v) { int f = atoi(v[1]), *p = calloc(f == 1 ? 20 : 10, 4);
printf("%d\n", p[f == 2 ? 10 : 9]); if (f != 3) free(p); return 0; }' | cc -g -x c - -o list
valgrind ./list "$1" 2>&1 | grep -v Command
