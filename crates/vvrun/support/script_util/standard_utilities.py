"""Diffs, queries, commands and files."""

from __future__ import annotations

import os
import sys
import time

from .deputils import read_test_data, save_test_data

# Importing `typing` would cost each test more than all the rest of this package.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from types import FrameType
    from typing import Any, NoReturn

__all__ = [
    "analyze_only", "appendPATH", "catfile", "change_permissions", "exit_diff",
    "fault_tolerant_remove", "flush_streams", "get_permissions", "grepfile", "if_diff_exit_diff",
    "move_aside_existing_path", "nlinesdiff", "option_expr", "parameter_expr", "platform_expr",
    "prependPATH", "print3", "read_test_data", "readfile", "register_termination_function",
    "runcmd", "save_test_data", "sedfile", "set_have_diff", "set_python_trace", "timer",
    "unixdiff", "wait_for_disk", "which",
]  # fmt: skip

have_diff = False


def print3(*values: Any, **options: Any) -> None:
    """`print`, flushed at once."""
    print(*values, **{"flush": True, **options})


def set_have_diff() -> None:
    """Notes a diff, for `if_diff_exit_diff`."""
    global have_diff
    have_diff = True


def exit_diff() -> NoReturn:
    """Ends the test with the result diff."""
    print3("*** exiting with a diff")
    sys.exit(64)


def if_diff_exit_diff() -> None:
    """Ends the test with the result diff, if one was noted."""
    if have_diff:
        exit_diff()


def unixdiff(file1: str, file2: str) -> bool:
    """Prints how two files differ. If they do, or one is missing, notes a diff and returns true."""
    differs = runcmd(["diff", "--", file1, file2], ignore_exit=True) != 0
    if differs:
        print3(f"*** {file1} and {file2} differ")
        set_have_diff()
    return differs


def nlinesdiff(filename: str, maxlines: int) -> bool:
    """Notes a diff and returns true if a file has more than `maxlines` lines."""
    with open(filename, "rb") as file:
        count = sum(1 for _ in file)
    if count > int(maxlines):
        print3(f"*** {filename} has {count} lines, more than {maxlines}")
        set_have_diff()
    return count > int(maxlines)


def _test() -> Any:
    import vvtest_util

    return vvtest_util


def _holds(kind: str, expression: str, *words: str) -> bool:
    """Asks vvrun, so that scripts and headers read expressions alike."""
    import subprocess

    program = readfile(os.path.join(_test().VVTESTSRC, "vvrun-path"))
    status = subprocess.call([program, "--internal", "holds", kind, expression, *words])
    if status not in (0, 1):
        raise ValueError(f"invalid {kind} expression: {expression!r}")
    return status == 0


def analyze_only() -> bool:
    """Whether vvrun was given `-a`."""
    return bool(_test().is_analysis_only or _test().opt_analyze)


def platform_expr(expression: str) -> bool:
    """Whether the platform satisfies the expression."""
    return _holds("platform", expression, _test().PLATFORM)


def option_expr(expression: str) -> bool:
    """Whether the `-o` options and the compiler satisfy the expression."""
    return _holds("option", expression, _test().COMPILER, *_test().OPTIONS)


def parameter_expr(expression: str) -> bool:
    """Whether the test's parameters satisfy the expression."""
    return _holds("parameter", expression, *(f"{k}={v}" for k, v in _test().PARAM_DICT.items()))


def runcmd(
    cmd: str | Sequence[Any],
    echo: bool = True,
    ignore_exit: bool = False,
    capture_output: bool = False,
    redirect: str | int | None = None,
    append: bool = False,
) -> str | int:
    """Runs a command through the shell, with empty input, and raises if it fails.

    Returns its output if that is captured, and otherwise its exit status. `redirect` is a file's
    name or descriptor, and takes both streams.
    """
    import contextlib
    import shlex
    import subprocess

    line = cmd if isinstance(cmd, str) else " ".join(shlex.quote(str(word)) for word in cmd)
    if echo:
        print(line)
    _flush()
    with contextlib.ExitStack() as stack:
        output: Any = subprocess.PIPE if capture_output else redirect
        if not capture_output and redirect is not None and not isinstance(redirect, int):
            output = stack.enter_context(open(redirect, "ab" if append else "wb"))
        errors = None if output is None else subprocess.STDOUT
        ended = subprocess.run(
            line, shell=True, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, check=False
        )
    text = (ended.stdout or b"").decode(errors="replace")
    if capture_output and redirect is not None:
        with open(redirect, "a" if append else "w", closefd=not isinstance(redirect, int)) as file:
            file.write(text)
    if ended.returncode != 0 and not ignore_exit:
        print(text, end="")
        raise subprocess.CalledProcessError(ended.returncode, line, text)
    return text if capture_output else ended.returncode


def which(program: str) -> str | None:
    """The absolute path of a program on `PATH`, or None."""
    import shutil

    found = shutil.which(program)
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


def grepfile(regex: str, filename: str) -> list[str]:
    """The lines of a file in which the expression is found, without their line ends."""
    import re

    return list(filter(re.compile(regex).search, readfile(filename).splitlines()))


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


def get_permissions(path: str, which: str) -> bool | str:
    """Answers a question about a path's permissions.

    "read", "write" and "execute" ask what this user may do; "setuid" and "setgid" ask for those
    bits; "owner", "group" and "world" give letters such as "r-x"; and "group rx" asks whether the
    group has all of those.
    """
    import stat

    access = {"read": os.R_OK, "write": os.W_OK, "execute": os.X_OK}
    if which in access:
        return os.access(path, access[which])
    mode = os.stat(path).st_mode
    if which in ("setuid", "setgid"):
        return bool(mode & (stat.S_ISUID if which == "setuid" else stat.S_ISGID))
    who, _, wanted = which.partition(" ")
    start = {"owner": 1, "group": 4, "world": 7, "other": 7}[who]
    letters = stat.filemode(mode)[start : start + 3]
    held = letters.replace("s", "sx").replace("t", "tx") + "-"
    return all(letter in held for letter in wanted.strip()) if wanted else letters


def change_permissions(path: str, *specs: str) -> None:
    """Applies modes such as "g+rx" or "o=---", or a group's name, to a path."""
    import re
    import shutil

    for spec in " ".join(specs).replace(",", " ").split():
        if re.fullmatch(r"[ugoa]*[-+=][-rwxXst]*", spec):
            mode = spec.replace("-", "") if "=" in spec else spec
            runcmd(["chmod", "--", mode, path], echo=False)
        else:
            shutil.chown(path, group=spec)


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
    """Renames a path to `path.old0`, `path.old1` and so on, keeping only the newest `keep`."""
    import re

    if not os.path.lexists(path):
        return
    directory, name = os.path.split(os.path.abspath(path))
    matches = (re.fullmatch(re.escape(name) + r"\.old(\d+)", it) for it in os.listdir(directory))
    numbers = sorted(int(match.group(1)) for match in matches if match)
    numbers.append(numbers[-1] + 1 if numbers else 0)
    aside = [os.path.join(directory, f"{name}.old{number}") for number in numbers]
    os.rename(path, aside[-1])
    for old in aside[: max(len(aside) - keep, 0)]:
        fault_tolerant_remove(old)


def wait_for_disk(path: str, timeout: float = 30, dt: float = 1) -> bool:
    """Waits for a path to appear, as on a shared file system, and returns whether it did."""
    end = time.monotonic() + timeout
    while not os.path.exists(path) and time.monotonic() < end:
        time.sleep(max(min(dt, end - time.monotonic()), 0))
    return os.path.exists(path)


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()


class flush_streams:
    """Flushes stdout and stderr before and after: `@flush_streams` or `with flush_streams():`."""

    label = ""

    def __new__(cls, subject: Callable[..., Any] | str = "") -> Any:
        self = super().__new__(cls)
        if callable(subject):
            return self(subject)
        self.label = subject
        return self

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        import functools

        @functools.wraps(function)
        def wrapped(*arguments: Any, **options: Any) -> Any:
            with type(self)(self.label or function.__name__):
                return function(*arguments, **options)

        return wrapped

    def __enter__(self) -> Any:
        _flush()
        self.start = time.monotonic()
        return self

    def __exit__(self, *_: object) -> None:
        _flush()


class timer(flush_streams):
    """Prints how long something took: `@timer` or `with timer("label"):`."""

    def __exit__(self, *_: object) -> None:
        print3(f"{self.label or 'timer'}: {time.monotonic() - self.start:.3f} s")


def register_termination_function(function: Callable[[], Any]) -> None:
    """Calls a function when the script ends, unless an uncaught exception ends it.

    The function may set the test's result by exiting, as `if_diff_exit_diff` does.
    """
    import atexit

    def terminate() -> None:
        if hasattr(sys, "last_value"):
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
        _flush()
        os._exit(status)

    atexit.register(terminate)


def set_python_trace() -> None:
    """Prints each line of the calling script before it runs, like the shell's `set -x`."""
    import linecache

    caller = sys._getframe(1)
    script = caller.f_code.co_filename

    def trace(frame: FrameType, event: str, _: Any) -> Any:
        if frame.f_code.co_filename != script:
            return None
        if event == "line":
            print3(f"+ {frame.f_lineno}: {linecache.getline(script, frame.f_lineno).rstrip()}")
        return trace

    sys.settrace(trace)
    caller.f_trace = trace
