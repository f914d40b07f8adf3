"""Runs a suite's `skipif` expressions and plug-in hooks for vvrun.

Requests and replies are lines of JSON on a socket that arrives as standard input.
"""

from __future__ import annotations

import contextlib
import importlib
import json
import os
import signal
import sys
import traceback
from collections.abc import Callable
from typing import IO, Any

# A hook may raise anything, and vvrun must hear of it.
# ruff: noqa: BLE001

Json = Any

HOOKS = {
    "vvtest_user_plugin": (
        "prologue validate_test test_timeout test_runtime test_preload epilogue results_directory"
    ),
    "idplatform": "get_platform get_compiler load_specifications",
}

# A large package on a shared file system is slow to import.
IMPORT_SECONDS = 60

hooks: dict[str, Callable[..., Any]] = {}
complaints: set[str] = set()


class HookError(Exception):
    """A plug-in failed, and its traceback has been printed."""


def failure(what: str, error: BaseException) -> HookError:
    """Prints the exception, unless the same has been printed before."""
    trace = error.__traceback__
    text = "".join(traceback.format_exception(type(error), error, trace and trace.tb_next))
    if text not in complaints:
        complaints.add(text)
        print(text, end="", file=sys.stderr)
    return HookError(f"{what}: {type(error).__name__}: {error}")


def call(name: str, convert: Callable[[Any], Any], *arguments: Any) -> Json:
    """A hook's result, or None if there is no such hook."""
    try:
        result = hooks[name](*arguments) if name in hooks else None
        return None if result is None else convert(result)
    except (Exception, SystemExit) as error:
        raise failure(f"the hook {name} failed", error) from None


def attempt(function: Callable[..., Json], *arguments: Json) -> list[Json]:
    """The function's result and None, or None and what went wrong."""
    try:
        return [function(*arguments), None]
    except HookError as error:
        return [None, str(error)]
    except (Exception, SystemExit) as error:
        return [None, f"{type(error).__name__}: {error}"]


def apart(function: Callable[..., Json], *arguments: Json) -> Json:
    """Calls the function in a process of its own, so that what it does reaches no other call."""
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            with open(writer, "w") as pipe:
                json.dump(attempt(function, *arguments), pipe)
            flush()
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader) as pipe:
        reply = pipe.read()
    status = os.waitpid(child, 0)[1]
    if os.WIFSIGNALED(status) and os.WTERMSIG(status) == signal.SIGALRM:
        with contextlib.suppress(OSError):
            os.killpg(child, signal.SIGKILL)
        raise HookError("it ran past its time limit; VVRUN_SKIPIF_TIMEOUT sets another")
    value, error = json.loads(reply) if reply else (None, "it ended its process")
    if error is not None:
        raise HookError(error)
    return value


def changes(before: dict[str, str]) -> dict[str, str | None]:
    now = dict(os.environ)
    names = () if now == before else {*before, *now}
    return {name: now.get(name) for name in names if now.get(name) != before.get(name)}


def load(path: list[str], *modules: str) -> list[str]:
    """Imports those of the modules that exist, and returns the names of all hooks."""
    sys.path[:0] = path
    for module_name in modules:
        try:
            module = __import__(module_name)
        except (Exception, SystemExit) as error:
            if isinstance(error, ModuleNotFoundError) and error.name == module_name:
                continue
            raise failure(f"{module_name}.py cannot be imported", error) from None
        names = HOOKS.get(module_name, "").split()
        hooks.update({it: getattr(module, it) for it in names if hasattr(module, it)})
    return list(hooks)


def skipif_here(path: list[str], expression: str, seconds: float) -> bool:
    def importable(module: str) -> bool:
        left = signal.setitimer(signal.ITIMER_REAL, max(seconds, IMPORT_SECONDS))[0]
        try:
            importlib.import_module(module)
        except ImportError:
            return False
        finally:
            signal.setitimer(signal.ITIMER_REAL, left)
        return True

    sys.path[:0] = path
    # The alarm's default action ends even a call that never returns to Python.
    os.setpgid(0, 0)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    return bool(eval(expression, {"os": os, "sys": sys, "importable": importable}))


def skipif(*arguments: Json) -> Json:
    return apart(skipif_here, *arguments)


def refusal(reason: Any) -> str | None:
    return (reason.strip() or None) if isinstance(reason, str) else None


def assess_one(specs: Json) -> list[Json]:
    reason = call("validate_test", refusal, specs)
    if reason:
        return [reason, None, None]
    return [None, call("test_timeout", float, specs), call("test_runtime", float, specs)]


def assess(*tests: Json) -> list[Json]:
    return [attempt(assess_one, it) for it in tests]


def preload_here(specs: Json, environment: Json, directory: str, log: str | None) -> Json:
    for name, value in environment.items():
        os.environ.pop(name, None)
        os.environ.update({} if value is None else {name: value})
    os.chdir(directory)
    if log:
        descriptor = os.open(log, os.O_WRONLY | os.O_APPEND)
        os.dup2(descriptor, 1)
        os.dup2(descriptor, 2)
    before = dict(os.environ)
    return [call("test_preload", str, specs) or None, changes(before)]


def test_preload(*arguments: Json) -> Json:
    return apart(preload_here, *arguments)


class Specifications(dict):
    def __missing__(self, key: str) -> None:
        return None


def load_specifications(given: Json, *arguments: Json) -> list[list[str]]:
    specs = Specifications(given)
    call("load_specifications", str, specs, *arguments)
    return [
        [key, " ".join(value) if isinstance(value, (list, tuple)) else str(value)]
        for key, value in specs.items()
        if value is not None
    ]


def epilogue(tests: Json, directory: str) -> None:
    os.chdir(directory)
    call("epilogue", str, tests)


def prologue(argv: list[str]) -> None:
    call("prologue", str, argv)


def flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()


def answer(name: str, arguments: list[Json]) -> Json:
    own: list[Callable[..., Json]]
    own = [load, skipif, assess, test_preload, load_specifications, prologue, epilogue]
    for function in own:
        if function.__name__ == name:
            return function(*arguments)
    return call(name, str, *arguments)


def serve(requests: IO[bytes], replies: IO[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.dont_write_bytecode = True
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.argv = json.loads(sys.argv[1])
    original = dict(os.environ)
    for line in requests:
        value, error = attempt(answer, *json.loads(line))
        flush()
        reply = {"value": value, "error": error, "environment": changes(original)}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    with open(os.dup(0), "rb") as incoming, open(os.dup(0), "w") as outgoing:
        serve(incoming, outgoing)
