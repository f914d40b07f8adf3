"""Helpers for test scripts, under the names that vvtest gives them.

Most scripts import this and call little, so the modules import what they need only when called.
"""

from . import arguments, deputils, standard_utilities
from .simple_aprepro import main as simple_aprepro_main
from .simple_aprepro import simple_aprepro
from .standard_utilities import *

__all__ = ["arguments", "deputils", "simple_aprepro", "simple_aprepro_main", "standard_utilities"]
__all__ += standard_utilities.__all__
