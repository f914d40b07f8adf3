"""Starts the `natsym` command with the Z3 and the pyspark that are installed beside it."""

from __future__ import annotations

import os
import sys
from importlib.util import find_spec
from pathlib import Path


def main() -> None:
    environment = dict(os.environ)
    z3 = _directory("z3")
    if z3 is None:
        sys.exit("error: natsym needs the package z3-solver; install natsym's wheel again with pip")
    # An empty entry would stand for the current directory.
    libraries = [str(z3 / "lib"), environment.get("LD_LIBRARY_PATH")]
    environment["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, libraries))
    # The `python3` on the PATH may belong to another environment.
    pyspark = _directory("pyspark")
    if pyspark is not None:
        environment["SPARK_HOME"] = environment.get("SPARK_HOME") or str(pyspark)
        environment["PYSPARK_PYTHON"] = environment.get("PYSPARK_PYTHON") or sys.executable
    os.execve(Path(__file__).with_name("natsym"), ["natsym", *sys.argv[1:]], environment)


def _directory(package: str) -> Path | None:
    spec = find_spec(package)
    return Path(spec.origin).parent if spec and spec.origin else None
