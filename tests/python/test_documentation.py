import importlib.util
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BLOCKS = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)


@pytest.mark.parametrize("index", range(1, len(BLOCKS)))
def test_each_example_prints_what_its_comments_say(
    index, build, device, tmp_path, monkeypatch, capsys
):
    """The first block sets up the names that the others use."""
    for library in re.findall(r"^import (torch|cupy)", BLOCKS[index], re.MULTILINE):
        if device.index is None:
            pytest.skip("needs a GPU")
        pytest.importorskip(library)
    shutil.copy(build / "ptx/add.ptx", tmp_path)
    shutil.copy(ROOT / "ptx/add.cu", tmp_path)
    monkeypatch.chdir(tmp_path)
    code = BLOCKS[0] + BLOCKS[index]
    exec(code, {})
    expected = re.findall(r"^ *print\(.*\)  # (.*)$", code, re.MULTILINE)
    assert capsys.readouterr().out.splitlines() == expected


def test_the_stubs_match_the_extension(tmp_path):
    if not importlib.util.find_spec("mypy"):
        pytest.skip("needs mypy")
    # The buffer protocol has these names only from Python 3.12 on.
    (tmp_path / "allowed").write_text(r"ptxrt\._core\.Buffer\.__(release_)?buffer__")
    command = [sys.executable, "-m", "mypy.stubtest", "ptxrt._core", "--ignore-unused-allowlist"]
    done = subprocess.run(
        [*command, "--allowlist", "allowed"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
