"""Runs a suite's `skipif` expressions and plug-in hooks for vvrun.

Requests and replies are lines of JSON on a socket that arrives as standard input.
"""

from __future__ import annotations

import importlib
import json
import os
import signal
import sys
import traceback
from collections.abc import Callable
from typing import IO, Any

# A hook may raise anything, and the run must go on.
# ruff: noqa: BLE001

Json = Any

HOOKS = {
    "vvtest_user_plugin": (
        "prologue validate_test test_timeout test_runtime test_preload epilogue results_directory"
    ),
    "idplatform": "get_platform get_compiler load_specifications",
}

hooks: dict[str, Callable[..., Any]] = {}
complaints: set[str] = set()


def complain(what: str) -> None:
    """Prints the current exception, unless the same has been printed before."""
    kind, error, trace = sys.exc_info()
    text = "".join(traceback.format_exception(kind, error, trace.tb_next if trace else None))
    if text not in complaints:
        complaints.add(text)
        print(f"warning: {what}\n{text}", end="", file=sys.stderr)


def guarded(name: str, convert: Callable[[Any], Any], *arguments: Any) -> Json:
    """A hook's result, or None if there is no such hook or it raises."""
    try:
        result = hooks[name](*arguments) if name in hooks else None
        return None if result is None else convert(result)
    except Exception:
        complain(f"the hook {name} failed")
        return None


def changes(before: dict[str, str]) -> dict[str, str | None]:
    now = dict(os.environ)
    names = () if now == before else {*before, *now}
    return {name: now.get(name) for name in names if now.get(name) != before.get(name)}


def load(bootstrap: str | None) -> list[str]:
    if bootstrap:
        sys.path.insert(0, os.path.dirname(bootstrap))
        importlib.import_module("vvtest_bootstrap")
    for module_name, names in HOOKS.items():
        try:
            module = importlib.import_module(module_name)
        except Exception as error:
            if not (isinstance(error, ImportError) and error.name == module_name):
                complain(f"{module_name}.py cannot be imported, and is disabled")
            continue
        hooks.update({it: getattr(module, it) for it in names.split() if hasattr(module, it)})
    return list(hooks)


def importable(module: str) -> bool:
    try:
        importlib.import_module(module)
    except ImportError:
        return False
    return True


def skipif(expression: str) -> bool:
    return bool(eval(expression, {"os": os, "sys": sys, "importable": importable}))


def refusal(specs: Json) -> str | None:
    try:
        reason = hooks["validate_test"](specs) if "validate_test" in hooks else None
    except Exception as error:
        complain("the hook validate_test failed")
        return f"{type(error).__name__}: {error}"
    return (reason.strip() or None) if isinstance(reason, str) else None


def assess(*tests: Json) -> list[Json]:
    return [
        [refusal(it), guarded("test_timeout", float, it), guarded("test_runtime", float, it)]
        for it in tests
    ]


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
    return [guarded("test_preload", str, specs) or None, changes(before)]


def test_preload(*arguments: Json) -> Json:
    """Calls the hook in a process of its own, so that one test's changes reach no other."""
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            with open(writer, "w") as pipe:
                json.dump(preload_here(*arguments), pipe)
            flush()
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader) as pipe:
        reply = pipe.read()
    os.waitpid(child, 0)
    if not reply:
        raise RuntimeError("the hook test_preload ended its process")
    return json.loads(reply)


class Specifications(dict):
    def __missing__(self, key: str) -> None:
        return None


def load_specifications(given: Json, *arguments: Json) -> list[list[str]]:
    specs = Specifications(given)
    guarded("load_specifications", str, specs, *arguments)
    return [
        [key, " ".join(value) if isinstance(value, (list, tuple)) else str(value)]
        for key, value in specs.items()
        if value is not None
    ]


def epilogue(tests: Json, directory: str) -> None:
    os.chdir(directory)
    guarded("epilogue", str, tests)


def prologue(argv: list[str]) -> None:
    guarded("prologue", str, argv)


def flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()


def answer(name: str, arguments: list[Json]) -> Json:
    own: list[Callable[..., Json]]
    own = [load, skipif, assess, test_preload, load_specifications, prologue, epilogue]
    for function in own:
        if function.__name__ == name:
            return function(*arguments)
    return guarded(name, str, *arguments)


def serve(requests: IO[bytes], replies: IO[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.dont_write_bytecode = True
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    path, sys.argv = json.loads(sys.argv[1])
    sys.path[:0] = path
    original = dict(os.environ)
    for line in requests:
        value, error = None, None
        try:
            value = answer(*json.loads(line))
        except (Exception, SystemExit) as raised:
            error = f"{type(raised).__name__}: {raised}"
        flush()
        reply = {"value": value, "error": error, "environment": changes(original)}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    with open(os.dup(0), "rb") as incoming, open(os.dup(0), "w") as outgoing:
        serve(incoming, outgoing)
