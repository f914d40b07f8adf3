# faults: 3
command -v make >/dev/null || exit 77
rm -f ./*.o
for name in lexer parser types emit link main; do echo "int $name(void) { return 0; }" >$name.c; done
[ "$1" = 1 ] && echo 'int f(void) { return 1 / 0; }' >>emit.c
[ "$1" = 2 ] && rm types.c
printf 'all: $(patsubst %%.c,%%.o,$(wildcard *.c))\n\t@echo linked $(words $^) objects\n%%.o: %%.c\n\t@cc -c $<; echo "CC -O%d $<"\n' $(($1 == 3 ? 0 : 2)) >Makefile
make -j4
