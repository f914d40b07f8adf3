"""Diffs, queries, commands and files."""

from __future__ import annotations

import os
import sys
import time

from .deputils import read_test_data, save_test_data
from .exprutils import call_vvrun, option_expr, parameter_expr, platform_expr
from .flush_streams import flush_streams

# Importing `typing` would cost each test more than all the rest of this package.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from types import FrameType
    from typing import Any, NoReturn

__all__ = [
    "analyze_only", "appendPATH", "catfile", "change_filemode", "change_permissions", "compare",
    "exit_diff", "fault_tolerant_remove", "filemode", "get_permissions", "grepfile", "have_diff",
    "if_diff_exit_diff", "move_aside_existing_path", "nlinesdiff", "option_expr", "parameter_expr",
    "platform_expr", "prependPATH", "print3", "read_test_data", "readfile",
    "register_termination_function", "runcmd", "save_test_data", "sedfile", "set_have_diff",
    "set_python_trace", "unixdiff", "which",
]  # fmt: skip

# Scripts written for vvtest count on `import *` for these modules.
_MODULES = ["glob", "inspect", "os", "random", "re", "shutil", "string", "sys", "time"]
__all__ += list(_MODULES)

have_diff = False
_termination_functions: list[Callable[[], Any] | None] = []


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return __import__(name)


def print3(*values: Any, **named: Any) -> None:
    """`print`, flushed at once. Keywords that `print` lacks are shown as `name=value`."""
    options = {it: named.pop(it) for it in ("sep", "end", "file", "flush") if it in named}
    print(*values, *(f"{k}={v}" for k, v in named.items()), **{"flush": True, **options})


def set_have_diff() -> None:
    """Notes a diff, for `if_diff_exit_diff`."""
    global have_diff
    have_diff = True


def exit_diff() -> NoReturn:
    """Ends the test with the result diff."""
    print("*** exiting diff")
    flush_streams()
    # A bare `except:` around the call must not turn the diff into a pass.
    os._exit(64)


def if_diff_exit_diff() -> None:
    """Ends the test with the result diff, if one was noted."""
    if have_diff:
        exit_diff()


def unixdiff(file1: str, file2: str) -> bool:
    """Prints how two files differ. If they do, notes a diff and returns true. Both must exist."""
    import subprocess

    flush_streams()
    status = subprocess.call(["diff", "-u", "--", file1, file2], stdin=subprocess.DEVNULL)
    if status not in (0, 1):
        raise OSError(f"cannot compare {file1} with {file2}")
    differs = status == 1
    if differs:
        print3(f"*** the files are different: {file1} and {file2}")
        set_have_diff()
    return differs


def compare(output: str, reference: str, **rules: object) -> bool:
    """Compares a file with a reference beside the test, as the `compare` directive does.

    The rules are that directive's attributes, as in `rel=1e-6, ignore=["seconds"]`. If the files
    differ or cannot be compared, it notes a diff and returns true, and vvrun takes that into the
    result in any case.
    """
    import vvtest_util as test

    words = []
    for name, value in rules.items():
        values = value if isinstance(value, (list, tuple)) else [value]
        words += [f"{name}={it}" for it in values]
    status = call_vvrun("compare", test.SRCDIR, os.fspath(output), os.fspath(reference), *words)
    if status not in (0, test.diff_exit_status):
        raise OSError(f"cannot compare {output} with {reference}")
    if status:
        set_have_diff()
    return status != 0


def nlinesdiff(filename: str, maxlines: int) -> bool:
    """Notes a diff and returns true if a file has more than `maxlines` lines."""
    with open(filename, "rb") as file:
        count = sum(1 for _ in file)
    if count > int(maxlines):
        print3(f"*** number of lines exceeded: {filename} has {count}, not {maxlines}")
        set_have_diff()
    return count > int(maxlines)


def analyze_only() -> bool:
    """Whether vvrun was given `-a`."""
    import vvtest_util as test

    return bool(test.is_analysis_only or test.opt_analyze)


def runcmd(
    cmd: str | Sequence[Any],
    echo: bool = True,
    ignore_exit: bool = False,
    capture_output: bool = False,
    redirect: str | int | None = None,
    append: bool = False,
) -> str | int:
    """Runs a command through the shell, with empty input, and raises if it fails.

    The words of a list go in double quotes, so the shell expands `$NAME` in them. Returns the output
    if that is captured, and otherwise the exit status. `redirect` is a file's name or descriptor.
    It takes both streams, and nothing is then captured.
    """
    import contextlib
    import subprocess

    line = cmd if isinstance(cmd, str) else " ".join(f'"{word}"' for word in cmd)
    capture_output = capture_output and redirect is None
    if echo:
        print(line)
    flush_streams()
    with contextlib.ExitStack() as stack:
        output: Any = subprocess.PIPE if capture_output else redirect
        if redirect is not None and not isinstance(redirect, int):
            output = stack.enter_context(open(redirect, "ab" if append else "wb"))
        errors = None if output is None else subprocess.STDOUT
        ended = subprocess.run(
            line, shell=True, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, check=False
        )
    text = (ended.stdout or b"").decode(errors="replace")
    if ended.returncode != 0 and not ignore_exit:
        print3(f"{text}*** command failed: {line}")
        raise subprocess.CalledProcessError(ended.returncode, line, text)
    return text if capture_output else ended.returncode


def which(program: str) -> str | None:
    """The absolute path of a program on `PATH`, or None."""
    import shutil

    found = program if os.path.isabs(program) else shutil.which(program)
    return found and os.path.abspath(found)


def prependPATH(path: str) -> None:
    """Puts a directory first on `PATH`."""
    os.environ["PATH"] = os.pathsep.join(filter(None, [str(path), os.environ.get("PATH")]))


def appendPATH(path: str) -> None:
    """Puts a directory last on `PATH`."""
    os.environ["PATH"] = os.pathsep.join(filter(None, [os.environ.get("PATH"), str(path)]))


def readfile(filename: str) -> str:
    """A file's text."""
    with open(filename, encoding="utf-8", errors="surrogateescape") as file:
        return file.read()


def catfile(filename: str) -> None:
    """Prints a file."""
    print3(readfile(filename).encode(errors="replace").decode(), end="")


def grepfile(regex_pattern: str, filename: str) -> list[str]:
    """The lines of a file in which the expression is found, without their trailing blanks."""
    import re

    with open(filename, encoding="utf-8", errors="surrogateescape") as file:
        return list(filter(re.compile(regex_pattern).search, map(str.rstrip, file)))


def _rewrite(filename: str, text: str) -> None:
    """Writes a file. A link becomes a real file, so that the source it leads to is kept."""
    mode = None
    if os.path.exists(filename) and (os.path.islink(filename) or not os.access(filename, os.W_OK)):
        mode = os.stat(filename).st_mode | 0o200
        os.remove(filename)
    with open(filename, "w", encoding="utf-8", errors="surrogateescape") as file:
        file.write(text)
    if mode is not None:
        os.chmod(filename, mode)


def sedfile(filename: str, pattern: str, replacement: str, *more: str) -> None:
    """Replaces each regular expression, in every line of a file, with the text that follows it."""
    import re

    if len(more) % 2:
        raise ValueError("each pattern needs a replacement")
    lines = readfile(filename).splitlines(keepends=True)
    for old, new in [(pattern, replacement), *zip(more[::2], more[1::2])]:
        lines = [re.sub(old, new, line) for line in lines]
    _rewrite(filename, "".join(lines))


def filemode(path: str) -> int:
    """A path's permission bits."""
    return os.stat(path).st_mode & 0o7777


def _bits(who: str, letters: str) -> int:
    """The bits that letters such as "r-x" mean for u, g or o. `s` is `x` with the set-ID bit."""
    shift, set_id = {"u": (6, 0o4000), "g": (3, 0o2000), "o": (0, 0)}[who]
    each = {"r": 4 << shift, "w": 2 << shift, "x": 1 << shift, "s": 1 << shift | set_id, "-": 0}
    bits = 0
    for letter in letters:
        bits |= each[letter]
    return bits


def get_permissions(path_or_fmode: Any, which: str) -> bool | str:
    """Answers a question about a path's permissions, or about a mode.

    "read", "write" and "execute" ask what this user may do; "setuid" and "setgid" ask for those
    bits; "owner", "group" and "world" give letters such as "r-x"; "group rx" asks whether the
    group has at least those, and "group r-x" whether it has just those.
    """
    import stat

    access = {"read": os.R_OK, "write": os.W_OK, "execute": os.X_OK}
    if which in access:
        return os.access(path_or_fmode, access[which])
    mode = path_or_fmode if isinstance(path_or_fmode, int) else filemode(path_or_fmode)
    if which in ("setuid", "setgid"):
        return bool(mode & (stat.S_ISUID if which == "setuid" else stat.S_ISGID))
    name, *letters = which.split()
    who = {"owner": "u", "group": "g", "world": "o", "other": "o"}[name]
    if not letters:
        return stat.filemode(mode)[1 + 3 * "ugo".index(who) :][:3]
    wanted = _bits(who, letters[0])
    return mode & (_bits(who, "rws") if "-" in letters[0] else wanted) == wanted


def change_filemode(fmode: int, spec: str, *more_specs: str) -> int:
    """A mode, after changes such as "g+rx" or "o=---"."""
    for change in " ".join((spec, *more_specs)).replace(",", " ").split():
        rest = change.lstrip("ugoa")
        if rest[:1] not in ("=", "+", "-"):
            raise ValueError(f"{change!r} is not a mode such as g+rx")
        for who in (change[: -len(rest)] or "a").replace("a", "ugo"):
            bits = _bits(who, rest[1:])
            fmode &= ~{"=": _bits(who, "rws"), "+": 0, "-": bits}[rest[0]]
            fmode |= 0 if rest[0] == "-" else bits
    return fmode


def change_permissions(pathname: str, spec: str, *more_specs: str) -> None:
    """Applies changes such as "g+rx" or "o=---" to a path."""
    os.chmod(pathname, change_filemode(filemode(pathname), spec, *more_specs))


def fault_tolerant_remove(path: str, num_attempts: int = 5) -> None:
    """Removes a file, link or directory if it exists, trying again if the file system balks."""
    import shutil

    for attempts_left in reversed(range(num_attempts)):
        try:
            if os.path.isdir(path) and not os.path.islink(path):
                shutil.rmtree(path)
            elif os.path.lexists(path):
                os.remove(path)
            return
        except OSError:
            if not attempts_left:
                raise
            time.sleep(1)


def move_aside_existing_path(path: str, keep: int = 1) -> None:
    """Renames a path to `path.old0`. Older ones move up a number, and only `keep` of them stay."""
    import re

    if not os.path.lexists(path):
        return
    path = os.path.abspath(path)
    directory, name = os.path.split(path)
    matches = (re.fullmatch(re.escape(name) + r"\.old(\d+)", it) for it in os.listdir(directory))
    for number in sorted((int(match.group(1)) for match in matches if match), reverse=True):
        if number + 1 < keep:
            os.rename(f"{path}.old{number}", f"{path}.old{number + 1}")
        else:
            fault_tolerant_remove(f"{path}.old{number}")
    if keep > 0:
        os.rename(path, f"{path}.old0")


def register_termination_function(func: Callable[[], Any] | None) -> None:
    """Calls a function when the script ends, unless an uncaught exception ends it.

    The function may set the test's result by exiting, as `if_diff_exit_diff` does. A later call
    replaces it, and None takes it away.
    """
    import atexit

    def terminate() -> None:
        function = _termination_functions[-1]
        if function is None or hasattr(sys, "last_value"):
            return
        # Python ignores both an exit and an exception here, which would turn them into a pass.
        try:
            function()
            return
        except SystemExit as stop:
            if not stop.code:
                return
            status = stop.code if isinstance(stop.code, int) else 1
        except Exception:  # noqa: BLE001
            sys.excepthook(*sys.exc_info())
            status = 1
        flush_streams()
        os._exit(status)

    if not _termination_functions:
        atexit.register(terminate)
    _termination_functions.append(func)


def set_python_trace(turnon: bool = True) -> None:
    """Prints each line of the calling script before it runs, like the shell's `set -x`."""
    import linecache

    caller = sys._getframe(1)
    script = caller.f_code.co_filename

    def trace(frame: FrameType, event: str, _: Any) -> Any:
        if frame.f_code.co_filename != script:
            return None
        line = linecache.getline(script, frame.f_lineno).rstrip()
        if event == "call":
            given = (f"{name}={value!r:.100}" for name, value in frame.f_locals.items())
            line += f" ({', '.join(given)})"
        if event in ("call", "line"):
            print3(f">>> {line:60} @ {script}:{frame.f_lineno}")
        return trace

    sys.settrace(trace if turnon else None)
    caller.f_trace = trace if turnon else None
