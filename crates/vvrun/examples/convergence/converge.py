"""Checks that the error falls with the square of the step. If not, the result is a diff."""

import math
from pathlib import Path

import script_util
import vvtest_util as vvt

errors = [float(Path(f"../{vvt.NAME}.dh={dh}/error.txt").read_text()) for dh in vvt.PARAM_dh]
points = [(float(dh), error) for dh, error in zip(vvt.PARAM_dh, errors)]
for at in range(1, len(points)):
    (coarse, coarse_error), (fine, fine_error) = points[at - 1], points[at]
    order = math.log(coarse_error / fine_error) / math.log(coarse / fine)
    print(f"from dh={coarse} to dh={fine} the order is {order:.3f}")
    if abs(order - 2) > 0.05:
        script_util.set_have_diff()
script_util.if_diff_exit_diff()
