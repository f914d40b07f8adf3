"""Runs the docs' examples of whichever package is installed. `cargo xtask dist wheels` copies it beside them."""

import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path


def test_the_examples_of_the_docs(tmp_path):
    [package] = [name for name in ["testkit_pairwise", "testkit_pmatch"] if find_spec(name)]
    for page in Path("docs").glob("*.md"):
        source = "\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE))
        if re.search(f"^(import|from) {package}", source, re.MULTILINE):
            (tmp_path / f"test_{page.stem.replace('-', '_')}.py").write_text(source, "utf-8")
    subprocess.run([sys.executable, "-m", "pytest", "-q", "-Werror", tmp_path], check=True)
