#VVT: parameterize (float) : dt = 1e-3
#VVT: keywords : fast
#VVT: link : in.txt
#VVT: depends on : sec*
"""A test script that uses each variable and helper, and ends with a diff."""

import os
import subprocess
import sys

import script_util as util
import vvtest_util as vvt

__import__("libvvtest")
__import__("mine")
assert (vvt.NAME, vvt.TESTID, vvt.SRCDIR) == ("t", "d/t.dt=1e-3", "../../../s/d")
assert (vvt.OPTIONS, vvt.OPTIONS_OFF, vvt.PROJECT) == (["a", "b"], ["c"], "/opt")
assert (vvt.dt, vvt.PARAM_DICT, vvt.KEYWORDS, vvt.TIMEOUT) == (0.001, {"dt": 0.001}, ["fast"], 3600)
assert vvt.DEPDIRMAP == {"sec*": vvt.DEPDIRS} and vvt.DEPDIRS == [vvt.TESTROOT + "/d/second"]
assert (vvt.RESOURCE_IDS_np, vvt.RESOURCE_IDS_ndevice, vvt.RESOURCE_TOTAL_ndevice) == ([0], [], 0)
assert sys.argv[1:] == ["--x", "y z"] and os.environ["VVTEST_TEST_ROOT"] == vvt.TESTROOT
assert os.environ["PATH"].split(":")[:2] == [os.getcwd(), vvt.CONFIGDIR[0]]

assert util.platform_expr("not Darwin") and util.option_expr("a and b")
assert util.parameter_expr("dt<0.01") and not util.parameter_expr("np") and not util.analyze_only()
assert util.read_test_data("first") == {"a": 1, "b": float("inf")}
assert util.deputils.find_depdir("d/first") == vvt.TESTROOT + "/d/first"
parsed = util.arguments.parse_key_value_arguments(["n=3", "go"], "n=1", "m=2", "go", "stop")
assert vars(parsed) == {"n": "3", "m": "2", "go": True, "stop": False}

assert util.runcmd(["echo", "a  b"], capture_output=True) == "a  b\n"
assert util.runcmd("exit 3", ignore_exit=True) == 3
util.runcmd("echo one", redirect="out")
util.runcmd("echo two >&2", redirect="out", append=True)
try:
    util.runcmd("false")
    sys.exit("runcmd did not raise")
except subprocess.CalledProcessError:
    pass
assert util.grepfile("^t", "out") == ["two"] and util.which("sh") and not util.which("no such")

assert util.simple_aprepro("in.txt", "filled", override={"y": 1}) == {"x": 8, "y": 1}
assert util.readfile("filled") == "a = 8\nb = 9 {\n"
util.sedfile("in.txt", "^a", "z")
assert not os.path.islink("in.txt") and util.readfile("in.txt").startswith("z =")
util.change_permissions("out", "g=r-x", "o=")
assert util.get_permissions("out", "group") == "r-x" and not util.get_permissions("out", "world r")
for _ in range(2):
    util.runcmd("touch aside")
    util.move_aside_existing_path("aside")
assert [it for it in os.listdir() if "aside" in it] == ["aside.old1"]
util.fault_tolerant_remove("aside.old1")
assert util.wait_for_disk("out") and not util.wait_for_disk("aside.old1", timeout=0)
with util.timer("block"), util.flush_streams():
    assert util.timer(len)("ab") == util.flush_streams()(len)("ab") == 2

assert not util.unixdiff("out", "out") and not util.nlinesdiff("out", 2)
util.if_diff_exit_diff()
assert util.unixdiff("out", "filled")
util.register_termination_function(util.if_diff_exit_diff)
util.print3("all helpers work")
