"""What natsym's own runs of a PySpark job share with the tests that it emits."""

from __future__ import annotations

import builtins
import datetime
import inspect
import pathlib
import re
import time
import types
from collections.abc import Callable, Iterator
from typing import Any

NOW = datetime.datetime(2024, 6, 15, 12)
# How an argument's text becomes a value of each type.
CONVERSIONS: dict[str, Callable[[str], Any]] = {
    "list": lambda it: it.split(","),
    "int": int,
    "float": float,
    "bool": lambda it: it.lower() == "true",
    "str": str,
}


def is_jobs_own(path: str | None) -> bool:
    """Whether a module's file is not one of Python's, or of an installed package."""
    return bool(path) and not re.search(
        r"(site|dist)-packages|[/\\]lib[/\\]python|\.zip[/\\]", str(path), re.IGNORECASE
    )


def import_with_fixed_clock() -> Callable[..., Any]:
    """An `__import__` that gives the job, but no library, a `datetime` and a `time` for which it is always NOW."""

    class Fixed(type):
        def __instancecheck__(cls, value: object) -> bool:
            return isinstance(value, cls.__mro__[1])

        def __call__(cls, *args: Any, **named: Any) -> Any:
            return cls.__mro__[1](*args, **named)

    def now(zone: datetime.tzinfo | None = None) -> datetime.datetime:
        return NOW.replace(tzinfo=datetime.timezone.utc).astimezone(zone) if zone else NOW  # noqa: UP017

    common = {"__module__": "datetime", "__slots__": ()}
    clock = dict.fromkeys(["now", "utcnow", "today"], staticmethod(now))
    # They have names of their own, so that a UDF takes them along to its worker.
    dates, times = types.ModuleType("fixed_datetime"), types.ModuleType("fixed_time")
    vars(dates).update(
        {name: getattr(datetime, name) for name in datetime.__all__},
        datetime=Fixed("datetime", (datetime.datetime,), {**common, **clock}),
        date=Fixed("date", (datetime.date,), {**common, "today": staticmethod(NOW.date)}),
    )
    # `time.time` runs on, since jobs wait for it and divide by its differences.
    vars(times).update(
        {name: value for name, value in vars(time).items() if name[0] != "_"},
        strftime=lambda pattern, moment=None: time.strftime(pattern, moment or NOW.timetuple()),
        **dict.fromkeys(["localtime", "gmtime"], lambda at=None: NOW.timetuple() if at is None else time.gmtime(at)),
    )
    real_import = builtins.__import__

    def load(name: str, scope: Any = None, *args: Any, **named: Any) -> Any:
        own = {"datetime": dates, "time": times}.get(name)
        return own if own and is_jobs_own((scope or {}).get("__file__")) else real_import(name, scope, *args, **named)

    return load


def import_folders(job: str, root: str) -> list[str]:
    """The job's folder, and those above it up to the project's, since any may be where its packages start."""
    own = pathlib.Path(job).parent
    return [str(own), *(str(it) for it in own.parents if it.is_relative_to(root)), root]


def call_entry(found: dict[str, Any], entry: str, spark: Any, frame: Callable[[str], Any], args: list[str]) -> Any:
    """Calls a function or `Class.method`, with an input for each parameter that has no other value."""
    owner, _, name = entry.rpartition(".")
    if (owner or name) not in found:
        raise NameError(f"the job has no `{owner or name}`")
    named = dict(it.split("=", 1) for it in args if "=" in it)
    rest = iter([it for it in args if "=" not in it])

    def call(function: Callable[..., Any]) -> Any:
        values = {}
        for parameter in inspect.signature(function).parameters.values():
            key, default = parameter.name, parameter.default
            hint = str(type(default) if parameter.annotation is parameter.empty else parameter.annotation)
            kind = next((it for it in CONVERSIONS if re.search(rf"(?i)\b{it}\b", hint) and "DataFrame" not in hint), "")
            if key in named:
                values[key] = CONVERSIONS[kind or "str"](named[key])
            elif "SparkSession" in hint or key in ("spark", "session", "spark_session"):
                values[key] = spark
            elif default is not parameter.empty or "VAR" in parameter.kind.name:
                continue
            elif kind or "DataFrame" not in hint and re.search("(path|name|dir|file|date|_id|col|column|format)$", key):
                made_up = "1" if kind in ("int", "float") else str(NOW.date()) if key.endswith("date") else key
                values[key] = CONVERSIONS[kind or "str"](next(rest, made_up))
            else:
                values[key] = frame(key)
        return function(**values)

    if not owner:
        return call(found[name])
    is_static = isinstance(inspect.getattr_static(found[owner], name), (staticmethod, classmethod))
    return call(getattr(found[owner] if is_static else call(found[owner]), name))


def frames_in(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """The DataFrames that a function has returned, each after its key if it is in a dict."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from frames_in(item, str(name))
    elif isinstance(value, (tuple, list)):
        for item in value:
            yield from frames_in(item, key)
    elif hasattr(value, "_jdf"):
        yield key, value
