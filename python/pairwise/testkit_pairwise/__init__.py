"""The fewest test cases that cover all pairs, or t-tuples, of parameter values.

>>> len(generate({"os": ["linux", "mac"], "db": ["pg", "sqlite"], "tls": [True, False]}))
4
"""

from ._allpairs import AllPairs
from ._constraints import Constraint
from ._model import Model, ModelWarning, generate
from ._native import Error
from ._parametrize import parametrize
from ._results import Coverage, Diagnosis, Row, Suite, Suspect, Violation

__all__ = [
    "AllPairs",
    "Constraint",
    "Coverage",
    "Diagnosis",
    "Error",
    "Model",
    "ModelWarning",
    "Row",
    "Suite",
    "Suspect",
    "Violation",
    "generate",
    "parametrize",
]
