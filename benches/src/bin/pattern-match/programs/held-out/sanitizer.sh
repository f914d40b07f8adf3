# faults: 3
# A report of a leak that the test expects.
cat >leak.c <<END
#include <stdlib.h>
void *keep(int size) { return malloc(size); }
int main(void) { for (int i = 0; i < ($1 == 1 ? 3 : 2); i++) keep($1 == 2 ? 64 : 48); if ($1 == 3) free((void *)main); return 0; }
END
[ -x "leak$1" ] || cc -w -g -fsanitize=address leak.c -o "leak$1" || exit 77
cp "leak$1" leak; ./leak
