"""Passes data from a test to those that depend on it."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

DATA_FILE = "testdata.repr"


def _own_directory() -> str:
    return os.environ.get("VVTEST_EXECUTION_DIR", os.getcwd())


def _variables(directory: str) -> dict[str, Any]:
    """What a test's `vvtest_util.py` says of it, or nothing if it never ran."""
    import ast

    found = {}
    try:
        with open(os.path.join(directory, "vvtest_util.py"), encoding="utf-8") as file:
            for line in file:
                name, _, value = line.partition(" = ")
                if name in ("NAME", "TESTID", "DEPDIRS") and name not in found:
                    found[name] = ast.literal_eval(value)
    except FileNotFoundError:
        pass
    return found


def find_depdir(testid: str) -> str:
    """The directory of a direct or indirect dependency: by its ID, its ID's end, or its name."""
    own = _own_directory()
    queue = list(_variables(own).get("DEPDIRS", []))
    tests: dict[str, dict[str, Any]] = {}
    for directory in queue:
        if directory not in tests:
            tests[directory] = _variables(directory)
            queue.extend(tests[directory].get("DEPDIRS", []))
    tests[own] = _variables(own)
    for reading in range(4):
        for directory, test in tests.items():
            found, name = test.get("TESTID", ""), test.get("NAME")
            fits = found == testid, found.endswith("/" + testid), name == testid, found.endswith(testid)
            if fits[reading]:
                return directory
    raise LookupError(f"this test does not depend on {testid!r}")


def read_test_data(testid: str | None = None) -> dict[str, Any]:
    """What this test, or the dependency `testid`, has saved. It is an error if that is nothing."""
    import ast

    directory = _own_directory() if testid is None else find_depdir(testid)
    with open(os.path.join(directory, DATA_FILE), encoding="utf-8") as file:
        tree = ast.parse(file.read().strip(), mode="eval")

    class NonFinite(ast.NodeTransformer):
        """`repr` writes these floats as bare names."""

        def visit_Name(self, node: ast.Name) -> ast.AST:
            return ast.Constant(float(node.id)) if node.id in ("inf", "nan") else node

    return dict(ast.literal_eval(NonFinite().visit(tree)))


def save_test_data(**values: Any) -> None:
    """Adds values, whose `repr` must be a literal, to this test's saved data."""
    path = os.path.join(_own_directory(), DATA_FILE)
    text = repr({**(read_test_data() if os.path.exists(path) else {}), **values})
    with open(path, "w", encoding="utf-8") as file:
        print(text, file=file)
