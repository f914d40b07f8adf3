"""What natsym's own runs of a PySpark job share with the tests that it emits."""

from __future__ import annotations

import datetime
import inspect
import pathlib
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

NOW = datetime.datetime(2024, 6, 15, 12)


def fix_clock() -> None:
    """From here on, `import datetime` gives a module for which it is always NOW."""

    class Fixed(type):
        def __instancecheck__(cls, value: object) -> bool:
            return isinstance(value, cls.__mro__[1])

        def __call__(cls, *args: Any, **named: Any) -> Any:
            return cls.__mro__[1](*args, **named)

    def now(zone: datetime.tzinfo | None = None) -> datetime.datetime:
        return NOW.replace(tzinfo=datetime.timezone.utc).astimezone(zone) if zone else NOW  # noqa: UP017

    common = {"__module__": "datetime", "__slots__": ()}
    clock = dict.fromkeys(["now", "utcnow", "today"], staticmethod(now))
    module = types.ModuleType("datetime")
    vars(module).update(
        vars(datetime),
        datetime=Fixed("datetime", (datetime.datetime,), {**common, **clock}),
        date=Fixed("date", (datetime.date,), {**common, "today": staticmethod(NOW.date)}),
    )
    sys.modules["datetime"] = module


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
            key, hint = parameter.name, parameter.annotation
            kind = getattr(hint, "__name__", str(hint))
            convert = {"int": int, "float": float, "bool": lambda it: it.lower() == "true", "str": str}
            if key in named:
                values[key] = convert.get(kind, convert.get(type(parameter.default).__name__, str))(named[key])  # type: ignore[operator]
            elif "SparkSession" in kind or key in ("spark", "session", "spark_session"):
                values[key] = spark
            elif parameter.default is not parameter.empty or "VAR" in parameter.kind.name:
                continue
            elif kind in convert or key.endswith(("path", "name", "dir", "file", "date")):
                made_up = "1" if kind in ("int", "float") else str(NOW.date()) if key.endswith("date") else key
                values[key] = convert.get(kind, str)(next(rest, made_up))  # type: ignore[operator]
            else:
                values[key] = frame(key)
        return function(**values)

    if not owner:
        return call(found[name])
    is_static = isinstance(inspect.getattr_static(found[owner], name), (staticmethod, classmethod))
    return call(getattr(found[owner] if is_static else call(found[owner]), name))


def frames_in(value: Any) -> Iterator[Any]:
    """The DataFrames that a function has returned."""
    if isinstance(value, (tuple, list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from frames_in(item)
    elif hasattr(value, "_jdf"):
        yield value
