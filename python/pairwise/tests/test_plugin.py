import os
import re
import subprocess
import sys
import textwrap

import pytest

HEAD = """
import decimal, enum, pytest
from testkit_pairwise import Model, parametrize
CUBE = {name: [0, 1, 2] for name in "abc"}
"""


@pytest.fixture
def run(tmp_path):
    def run(source, *options):
        (tmp_path / "test_it.py").write_text(HEAD + textwrap.dedent(source), encoding="utf-8")
        command = [sys.executable, "-m", "pytest", "-q", "--tb=line", "--strict-markers", *options]
        environment = {**os.environ, "PYTHONUTF8": "1"}
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8", check=False
        )

    return run


def summary(result):
    found = re.search(r"=+ pairwise =+\n(.*?)^(=|\d+ \w+.* in \d)", result.stdout, re.DOTALL | re.MULTILINE)
    return found[1] if found else ""


def test_ids_are_readable_distinct_and_free_of_addresses(run):
    source = """
    Colour = enum.Enum("Colour", "RED")
    values = [1, "1", True, 1.0, None, "", Colour.RED, dict, (2, "x"), object(), frozenset("abc"), lambda: 1]
    @parametrize({"v": [*values, lambda: 2, "y" * 99, decimal.Decimal("0.10"), pytest.param([], id="empty")]})
    def test(v): ...

    @parametrize(Model.parse("v: FAT | FAT16\\nw: 1, 2"))
    def test_alias(v, w): ...
    """
    listed = run(source, "--collect-only").stdout
    assert "test_alias[v=FAT16,w=" in listed
    ids = re.findall(r"::test\[v=(.*)\]", listed)
    expected = "1#0 1#1 True 1.0 None '' RED dict (2,x) #9 #10 <lambda>#11 <lambda>#12 0.10 empty"
    assert sorted(ids) == sorted([*expected.split(), "y" * 40])


def test_the_suspects_are_the_same_under_xdist(run):
    source = """
    @parametrize({**CUBE, "d": [object(), object(), {"x", "y"}]}, lambda a, c: a + c < 4)
    def test(a, b, c, d):
        assert b != 1
    """
    alone, spread = run(source), run(source, "-n2")
    assert alone.returncode == spread.returncode == 1
    assert re.search(r"test_it.py::test\n  \d+ of \d+ cases failed.\n  Cause 1:\n    b=1  \(", summary(alone))
    assert summary(spread) == summary(alone)


def test_skips_and_xfails_neither_clear_nor_accuse(run):
    source = """
    @parametrize({"a": [0, 1, 2, 3, pytest.param(4, marks=pytest.mark.xfail(strict=True))], "b": range(4)})
    def test(a, b):
        if a == 2:
            pytest.skip()
        if a == 3:
            pytest.xfail()
        assert a == 4 or b != 1
    """
    text = summary(run(source))
    assert "2 of 8 cases failed.\n  Cause 1:\n    b=1  (2 failed)\n" in text and "Cause 2" not in text
    assert "left 12 of 20 combinations untested" in text


def test_a_green_run_is_silent_unless_skips_cost_coverage(run):
    source = """
    @parametrize(CUBE)
    def test_all(a, b, c): ...

    @parametrize(CUBE)
    def test_none(a, b, c):
        pytest.skip()

    @parametrize(CUBE)
    def test_some(a, b, c):
        if (a, b) == (0, 0):
            pytest.skip()
    """
    result = run(source)
    assert result.returncode == 0
    assert summary(result).startswith("test_it.py::test_some\n  Skips and xfails left 3 of 27 ")


def test_fixtures_that_fail_count_and_other_parameters_are_kept_apart(run):
    source = """
    @pytest.fixture
    def a(request):
        assert request.param != 1
        yield request.param
        assert request.param != 2

    @parametrize(CUBE, indirect=["a"])
    def test_fixture(a, b, c): ...

    @pytest.mark.parametrize("db", ["good", "bad"])
    @parametrize(CUBE, into="row")
    class TestRepeated:
        def test(self, row, db):
            assert db == "good" or row["c"] != 2

    @parametrize(Model.parse("File system: é, b\\nSize (MB): 1, 2"))
    def test_broken(file_system, size_mb):
        assert size_mb > 2
    """
    text = summary(run(source))
    for cause in ["a=1", "a=2", "c=2"]:
        assert f":\n    {cause}  (3 failed)" in text
    assert "-bad] and the other cases with its db" in text and "flaky" not in text
    assert "test_broken\n  No case passed" in text


@pytest.mark.parametrize(
    "arguments", ['{"a": []}', '{"a": [1]}, lambda a: a > 1', '{"a": [1]}, lambda a: 1 / 0', '{"b": [1]}']
)
def test_a_test_with_no_cases_is_an_error(run, arguments):
    result = run(f"@parametrize({arguments})\ndef test(a): ...")
    assert result.returncode == pytest.ExitCode.INTERRUPTED and "1 error" in result.stdout
