# faults: 2
command -v pytest >/dev/null || exit 77
cat >geometry.py <<END
def area(side):
    """
    >>> area(3)
    9
    """
    return side * side + ($1 == 1)
def test_known_bug(): assert area(2) == 5 + ($1 == 2), object()
END
PYTHONDONTWRITEBYTECODE=1 pytest -q -p no:cacheprovider --doctest-modules geometry.py
