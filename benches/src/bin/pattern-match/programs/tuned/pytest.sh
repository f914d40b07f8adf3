# faults: 4
command -v pytest >/dev/null || exit 77
cat >test_stack.py <<END
import warnings, pytest
@pytest.mark.parametrize("size", range(5 if $1 == 1 else 6))
def test_push(size): assert len([0] * size) == size
def test_pop(): assert $1 != 2
@pytest.mark.skipif($1 == 3, reason="slow")
def test_peek(): pass
def test_clear():
    if $1 == 4: warnings.warn("old")
END
PYTHONDONTWRITEBYTECODE=1 pytest -v -p no:cacheprovider
