#VVT: parameterize (float) : dt = 1e-3
#VVT: keywords : fast
#VVT: link : in.txt
#VVT: depends on : sec*
"""A test script that uses each variable and helper, and ends with a diff."""

import contextlib
import os
import subprocess
import sys

import script_util as util
import vvtest_util as vvt

__import__("libvvtest")
__import__("mine")
os.environ["TEN"] = "10"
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
parsed = util.arguments.parse_key_value_arguments(["n", "3", "go"], "n=1", "m=None", "go", "no")
assert vars(parsed) == {"n": "3", "m": None, "go": True, "no": False}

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
util.runcmd("""echo 'map { {include("in.txt")} {nint(2.5)} {abs(-x)} }' >outer""")
util.simple_aprepro(src_f="outer", dst_f="both", override={"y": 1})
assert util.readfile("both") == "map { a = 8\nb = 9 {\n 2 8.0 }\n"
util.runcmd("""echo '{"y": 2}' >rows""")
util.simple_aprepro_main(["in.txt", "each.txt", "--params", "rows"])
assert "b = 10" in util.readfile("each.y=2.txt")
util.sedfile("in.txt", "^a", "z")
assert not os.path.islink("in.txt") and util.readfile("in.txt").startswith("z =")
assert util.get_permissions(0o750, "group r-x") and not util.get_permissions(0o770, "group r-x")
util.change_permissions("out", "g=r-x", "o=")
assert util.get_permissions("out", "group") == "r-x" and not util.get_permissions("out", "world r")
for _ in range(2):
    util.runcmd("touch aside")
    util.move_aside_existing_path("aside")
assert [it for it in os.listdir() if "aside" in it] == ["aside.old0"]
util.fault_tolerant_remove("aside.old0")
util.wait_for_disk(filename="out")
for fails, error in [
    (lambda: util.wait_for_disk("aside.old0", timeout=0), FileNotFoundError),
    (lambda: util.unixdiff("never written", "out"), OSError),
    (util.read_test_data, FileNotFoundError),
    (lambda: util.deputils.find_depdir("nobody"), LookupError),
]:
    with contextlib.suppress(error):
        fails()
        sys.exit(f"no {error}")
clock = __import__("script_util.timer").timer("named")
clock.finish()
assert clock.has_finished and clock.duration >= 0
util.set_python_trace(False)
starred: dict = {}
exec("from script_util import *", starred)  # noqa: S102
assert starred["os"] is os and {"re", "glob", "shutil", "runcmd"} <= set(starred)
assert util.runcmd(["exprutil", "-p", "dt<$TEN"], capture_output=True) == "true"
with util.timer("block"), util.flush_streams():
    assert util.timer(len)("ab") == util.flush_streams()(len)("ab") == 2

assert not util.unixdiff("out", "out") and not util.nlinesdiff("out", 2)
util.if_diff_exit_diff()
assert util.unixdiff("out", "filled")
util.register_termination_function(util.if_diff_exit_diff)
util.print3("all helpers work")
