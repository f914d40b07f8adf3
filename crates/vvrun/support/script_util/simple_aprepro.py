"""Fills in a template: `{expression}` becomes its value, and `{name = expression}` assigns too."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _functions() -> dict[str, Any]:
    import math
    import random

    names = {name: value for name, value in vars(math).items() if not name.startswith("_")}
    names.update(PI=math.pi, PI_2=math.pi / 2, TAU=2 * math.pi, E=math.e, SQRT2=math.sqrt(2))
    names.update(DEG=180 / math.pi, RAD=math.pi / 180, PHI=(1 + math.sqrt(5)) / 2)
    names.update(GAMMA=0.5772156649015329, ln=math.log, d2r=math.radians, r2d=math.degrees)
    names.update(rand=random.uniform, rand_normal=random.gauss, tgamma=math.gamma)
    names.update(nint=lambda x: int(x + math.copysign(0.5, x)), sign=lambda x, y: math.copysign(x, y))
    names.update(dim=lambda x, y: x - min(x, y), dist=lambda a, b, c, d: math.hypot(a - c, b - d))
    for name in ("sin", "cos", "tan"):
        names[f"{name}d"] = lambda x, f=names[name]: f(math.radians(x))
    for name in ("asin", "acos", "atan", "atan2"):
        names[f"{name}d"] = lambda *x, f=names[name]: math.degrees(f(*x))
    return names


def simple_aprepro(
    src: str,
    dst: str,
    chatty: bool = True,
    override: dict[str, Any] | None = None,
    immutable: bool = False,
) -> dict[str, Any]:
    """Writes `src`, filled in, to `dst`, and returns the variables.

    Variables in `override` keep those values. With `immutable`, a second assignment is an error.
    `^` is a power, and a backslash makes a brace literal.
    """
    import re

    from .standard_utilities import _rewrite, readfile

    fixed = dict(override or {})
    variables, functions = dict(fixed), _functions()

    def fill(match: re.Match[str]) -> str:
        if match.group(1):
            return match.group(1)
        assignment = re.fullmatch(r"\s*([A-Za-z_]\w*)\s*=(?!=)(.*)", match.group(2))
        name, expression = assignment.groups() if assignment else ("", match.group(2))
        if name in fixed:
            value = fixed[name]
        elif immutable and name in variables:
            raise ValueError(f"{name} is already defined")
        else:
            value = eval(expression.strip().replace("^", "**"), functions, variables)
        if name:
            variables[name] = value
        if chatty:
            print(f"{{{match.group(2)}}} -> {value}")
        return str(value)

    lines = []
    for number, line in enumerate(readfile(src).splitlines(keepends=True), 1):
        try:
            if re.search(r"[{}]", re.sub(r"\\[{}]|\{[^{}]*\}", "", line)):
                raise ValueError("a brace has no partner")
            lines.append(re.sub(r"\\([{}])|\{([^{}]*)\}", fill, line))
        except Exception as error:
            raise ValueError(f"{src}, line {number}: {error}") from error
    _rewrite(dst, "".join(lines))
    return variables


def main(argv: list[str] | None = None) -> None:
    """The command: `[--parameters NAME=VALUE ...] [--chatty] [--immutable] SOURCE TARGET`."""
    import argparse
    import ast

    parser = argparse.ArgumentParser(prog="simple_aprepro", description=__doc__)
    parser.add_argument("words", nargs="*", metavar="[NAME=VALUE ...] SOURCE TARGET")
    parser.add_argument("--parameters", action="store_true")
    parser.add_argument("--chatty", action="store_true")
    parser.add_argument("--immutable", action="store_true")
    options = parser.parse_intermixed_args(sys.argv[1:] if argv is None else argv)
    paths, override = [], {}
    for word in options.words:
        name, equals, text = word.partition("=")
        if not (equals and name.isidentifier()):
            paths.append(word)
            continue
        try:
            override[name] = ast.literal_eval(text)
        except (SyntaxError, ValueError):
            override[name] = text
    if len(paths) != 2:
        parser.error("expected a source and a target")
    simple_aprepro(paths[0], paths[1], options.chatty, override, options.immutable)
