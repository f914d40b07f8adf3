import subprocess
import sys

import pytest
from testkit_pmatch import Error, Mismatch, Tolerance, assert_close, assert_match


def test_captures_have_their_types():
    output = b"ok 18446744073709551615 \xff\n1.5\nnan\n"
    captures = assert_match(output, "%s[word] %u[count] %s[raw]\n%+ %f[+ all]")
    assert repr(captures) == "{'word': 'ok', 'count': 18446744073709551615, 'raw': b'\\xff', 'all': [1.5, nan]}"


@pytest.mark.parametrize("output", ["took 2.5 s", "", "took 1 s\nmore", "took s"])
def test_other_output_is_a_mismatch(output):
    with pytest.raises(Mismatch):
        assert_match(output, "took %f{< this 2} s")


def test_a_fault_of_the_test_is_no_assertion_error(tmp_path):
    assert not issubclass(Error, AssertionError)
    for call in [
        lambda: assert_match("1", "%f{"),
        lambda: assert_match("1", tmp_path / "gone.pat"),
        lambda: assert_close("", ""),
        lambda: assert_close("1", tmp_path / "gone.txt"),
        lambda: assert_close("1", "2", rel=float("nan")),
        lambda: assert_close("a 1", "a 1", ignore=["typo"]),
        lambda: assert_close("a 1", "a 1", ignore=[0]),
        lambda: assert_close("a 1", "a 2", ignore_matching=[""]),
    ]:
        with pytest.raises(Error):
            call()
    for call in [lambda: assert_match(None, "%..."), lambda: assert_close("a 1", "a 1", ignore_matching="time")]:
        with pytest.raises(TypeError):
            call()


def test_a_pattern_file_is_blessed_only_when_asked(tmp_path, monkeypatch):
    pattern = tmp_path / "out.pat"
    pattern.write_text("took %f[t] s\n")
    monkeypatch.delenv("PMATCH_BLESS", raising=False)
    with pytest.raises(Mismatch, match=r"out\.pat"):
        assert_match("took 2 seconds", pattern)
    monkeypatch.setenv("PMATCH_BLESS", "1")
    monkeypatch.setenv("CI", "true")
    with pytest.raises(Error):
        assert_match("took 2 seconds", pattern)
    monkeypatch.delenv("CI")
    assert assert_match("took 2 seconds", pattern) == {"t": 2.0}
    assert pattern.read_text() == "took %f[t] seconds\n"


def test_numbers_within_tolerances(tmp_path):
    reference = tmp_path / "reference.csv"
    reference.write_text("step,energy,seconds\n1,-1.5,0.31\n")
    output = "date\nstep,energy,seconds\n1,-1.5000002,0.52\n"
    options = {"ignore": ["seconds"], "ignore_matching": ["date"]}
    assert_close(output, reference, rel=1e-6, **options)
    assert_close(output, reference, columns={2: Tolerance(abs=1e-6)}, **options)
    for bounds in [{}, {"rel": 1e-8}, {"abs": 1e-8}, {"rel": 1, "columns": {"energy": Tolerance()}}]:
        with pytest.raises(Mismatch, match=r"-1\.5000002"):
            assert_close(output, reference, **bounds, **options)
    with pytest.raises(Mismatch):
        assert_close("nan", "1", rel=1)


def test_pytest_shows_the_report_at_the_users_line(tmp_path):
    source = "import testkit_pmatch\ndef test():\n    testkit_pmatch.assert_match('took 3 s', 'took %f{< this 2} s')\n"
    (tmp_path / "test_it.py").write_text(source)
    result = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "test_it.py:3: Mismatch" in result.stdout and "< this 2" in result.stdout
    assert "__init__.py" not in result.stdout
