import re
import subprocess
import sys

from tests.support.server import ROOT


def test_the_manuals_code_runs_and_its_assertions_hold():
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)
    assert len(blocks) == 5
    subprocess.run([sys.executable, "-c", "\n".join(blocks)], check=True)
