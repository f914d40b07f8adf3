  $ cat >a.c <<'END'
  > int main() {
  >   puts("CHECK: not this");
  >   // CHECK: start
  >   run(); /* CHECK: took %f{< this 2} s */
  >   stop(); // CHECK: stopped
  > }
  > END
  $ printf 'start\ntook   1 s\nstopped\n' | pmatch a.c --prefix CHECK --ignore-spacing

Errors are at the file's own lines.

  $ printf 'start\ntook 3 s\nstopped\n' | pmatch a.c --prefix CHECK
  ~...
  a.c:4, output line 2, column 6: ~<any>
  ~...
  [1]

Blessing edits only the comments.

  $ printf 'start\nnew\ntook 1 sec\n' | pmatch a.c --prefix CHECK --bless 2>/dev/null; cat a.c
  int main() {
    puts("CHECK: not this");
    // CHECK: start
    // CHECK: new
    run(); /* CHECK: took %f{< this 2} sec */
    stop();
  }

A byte-order mark stays.

  $ printf '\357\273\277# CHECK: old\n' >c.ps1; echo new | pmatch c.ps1 --prefix CHECK --bless 2>/dev/null
  $ printf '\357\273\277# CHECK: new\n' | cmp - c.ps1

A directive that would be passed over is an error.

  $ for typo in CHECK-NEXT: 'CHECK :' CHECK; do
  >   printf "# CHECK: a\n# $typo b\n" >b.py; echo a | pmatch b.py --prefix CHECK; echo $?
  > done
  ~(repeat 3 3)
  error: b.py:2: ~<any>
  2
  ~(end)
