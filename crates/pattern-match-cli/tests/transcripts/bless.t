A dry run prints the change and makes none.

  $ echo 'errors: %u{zero? this}' >p.pat
  $ echo 'errors: 0, warnings: 3' | pmatch p.pat --bless --dry-run
  --- p.pat
  +++ p.pat
  @@ -1,1 +1,1 @@
  -errors: %u{zero? this}
  +errors: %u{zero? this}, warnings: 3
  error: p.pat would change; this was a dry run
  [1]
  $ cat p.pat
  errors: %u{zero? this}

Dropping a check needs the flag, and is listed.

  $ echo done | pmatch p.pat --bless
  ~...
  error: cannot bless p.pat: that would drop
    p.pat:1: `%u{zero? this}`: ~<any>
  ~<any>--drop-checks~<any>
  [1]
  $ echo done | pmatch p.pat --bless --drop-checks
  ~...
  dropped p.pat:1: `%u{zero? this}`: ~<any>
  wrote p.pat
  $ pmatch p.pat --bless -- true
  ~...
  error: cannot bless p.pat: the output is empty~<any>
  [1]

An update widens the file in place.

  $ printf 'late\ndone\n' >run; pmatch infer --update p.pat run 2>/dev/null; cat p.pat
  %? late
  done
