Commands share a shell, in an empty directory.

  $ ls; x=1; false
  [1]
  $ echo $? $x $TESTFILE
  1 1 test.t

Markdown's blocks run unless they are marked, and errors are at the file's own lines.

  $ cat >a.md <<'END'
  > - In a list:
  >   ```console
  >   $ echo took 3 s
  >   took %u{< this 5} seconds
  >
  >   $ printf '$ a\n```\n[2]\n'
  >   ```
  > ```console ignore
  > $ false
  > ```
  > END
  $ pmatch test a.md
  a.md:3: $ echo took 3 s
  ~...
  a.md:4, output line 1, ~<any>
  ~...
  FAIL a.md
  error: 1 of 1 files did not pass
  [1]

Blessing keeps the checks, and marks output that looks like a part of the file.

  $ pmatch test a.md --bless 2>/dev/null && pmatch test a.md && sed -n '4p;7,9p' a.md
  pass a.md
  pass a.md
    took %u{< this 5} s
    %;$ a
    %;```
    %;[2]

It does not turn a command that has begun to fail into a test of that failure.

  $ printf '  $ false\n' >b.t; pmatch test b.t --bless >/dev/null 2>&1
  [1]

The time limit ends all that the transcript started.

  $ echo "  \$ (sleep 1; touch $PWD/late) & sleep 100" >c.t; pmatch test c.t --timeout 0.2
  c.t:1: ~<any>
  error: the command was still running at the time limit of 200ms; `--timeout` sets it
  ~...
  [1]
  $ sleep 1.2; test ! -e late

A command in a quoted block runs even if its line lacks the quotation's margin.

  $ printf '> ```sh\n>$ false\n> ```\n```sh\n$ true\n```\n' >quoted.md; pmatch test quoted.md >/dev/null 2>&1
  [1]
