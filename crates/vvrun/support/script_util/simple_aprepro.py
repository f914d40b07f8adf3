"""Fills in a template: `{expression}` becomes its value, and `{name = expression}` assigns too."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _functions() -> dict[str, Any]:
    import math
    import random

    names = {name: value for name, value in vars(math).items() if not name.startswith("_")}
    names.update(abs=math.fabs, pow=pow, nint=round, sign=math.copysign)
    names.update(PI=math.pi, PI_2=math.pi / 2, TAU=2 * math.pi, E=math.e, SQRT2=math.sqrt(2))
    names.update(DEG=180 / math.pi, RAD=math.pi / 180, PHI=(1 + math.sqrt(5)) / 2)
    names.update(GAMMA=0.5772156649015329, ln=math.log, d2r=math.radians, r2d=math.degrees)
    names.update(rand=random.uniform, rand_normal=random.gauss, tgamma=math.gamma)
    names.update(rand_lognormal=random.lognormvariate, rand_weibull=random.weibullvariate)
    names.update(dim=lambda x, y: x - min(x, y), dist=lambda a, b, c, d: math.hypot(a - c, b - d))
    for name in ("sin", "cos", "tan"):
        names[f"{name}d"] = lambda x, f=names[name]: f(math.radians(x))
    for name in ("asin", "acos", "atan", "atan2"):
        names[f"{name}d"] = lambda *x, f=names[name]: math.degrees(f(*x))
    return names


class SimpleAprepro:
    """The steps of `simple_aprepro`, for a script that holds the lines itself, in `src_txt`."""

    def __init__(
        self,
        src_f: str,
        dst_f: str | None,
        chatty: bool = True,
        override: dict[str, Any] | None = None,
        immutable: bool = False,
    ) -> None:
        self.src_f, self.dst_f, self.chatty = src_f, dst_f, chatty
        self.override, self.immutable = override or {}, immutable
        self.src_txt: list[str] = []
        self.dst_txt: list[str] = []
        self.eval_locals: dict[str, Any] = {}
        self.safe_globals = {**_functions(), "include": self._include}

    def _include(self, name: str) -> str:
        """Another template, filled in. It is found from this one, and shares its variables."""
        path = os.path.join(os.path.dirname(self.src_f), name)
        inner = SimpleAprepro(path, None, self.chatty, self.override, self.immutable)
        inner.eval_locals = self.eval_locals
        inner.load_file()
        inner.process()
        return "".join(inner.dst_txt)

    def safe_eval(self, txt: str) -> str:
        """The text that stands for what is between a pair of braces."""
        import re

        variables = self.eval_locals
        variables.update(self.override)
        assignment = re.fullmatch(r"\s*([A-Za-z_]\w*)\s*=(?!=)(.*)", txt)
        name, expression = assignment.groups() if assignment else ("", txt)
        if self.immutable and name in variables:
            raise ValueError(f"{name} is immutable")
        if name in self.override:
            value = self.override[name]
        else:
            value = eval(expression.strip().replace("^", "**"), self.safe_globals, variables)
        if name:
            variables[name] = value
        if self.chatty:
            print(f"{{{txt}}} -> {value}")
        return str(value)

    def load_file(self) -> None:
        """Reads `src_f` into `src_txt`."""
        with open(self.src_f, encoding="utf-8", errors="surrogateescape") as file:
            self.src_txt = file.readlines()

    def process(self) -> dict[str, Any]:
        """Fills `src_txt` into `dst_txt`, and returns the variables."""
        import re

        def fill(match: re.Match[str]) -> str:
            return match.group(1) or self.safe_eval(match.group(2))

        for number, line in enumerate(self.src_txt, 1):
            try:
                self.dst_txt.append(re.sub(r"\\([{}])|\{([^{}]*)\}", fill, line))
            except Exception:
                print(f"*** in {self.src_f}, line {number}: {line.strip()}", file=sys.stderr)
                raise
        return self.eval_locals

    def dump_file(self) -> None:
        """Writes `dst_txt` to `dst_f`, unless that is None."""
        from .standard_utilities import _rewrite

        if self.dst_f is not None:
            _rewrite(self.dst_f, "".join(self.dst_txt))


def simple_aprepro(
    src_f: str,
    dst_f: str | None,
    chatty: bool = True,
    override: dict[str, Any] | None = None,
    immutable: bool = False,
) -> dict[str, Any]:
    """Writes `src_f`, filled in, to `dst_f` unless that is None, and returns the variables.

    Variables in `override` keep those values. With `immutable`, a second assignment is an error.
    `^` is a power, `include("file")` is another template, and a backslash makes a brace literal.
    """
    template = SimpleAprepro(src_f, dst_f, chatty, override, immutable)
    template.load_file()
    variables = template.process()
    template.dump_file()
    return variables


def main(args: list[str] | None = None) -> None:
    """The command: `SOURCE TARGET [--params FILE] [--chatty]`."""
    import argparse
    import json

    parser = argparse.ArgumentParser(prog="simple_aprepro", description=__doc__)
    parser.add_argument("source")
    parser.add_argument("target")
    parser.add_argument("--params", help="JSON lines of variables; each line gets its own target")
    parser.add_argument("--chatty", action="store_true")
    options = parser.parse_args(args)
    if options.params is None:
        simple_aprepro(options.source, options.target, options.chatty)
        return
    stem, extension = os.path.splitext(options.target)
    with open(options.params, encoding="utf-8") as lines:
        for variables in map(json.loads, filter(str.strip, lines)):
            label = ".".join(f"{name}={variables[name]}" for name in sorted(variables))
            target = f"{stem}.{label}{extension}"
            simple_aprepro(options.source, target, options.chatty, variables)
            print("Wrote", target)
