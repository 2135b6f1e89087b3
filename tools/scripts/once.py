#!/usr/bin/env python3
"""Usage: once.py OUTPUT COMMAND...

Runs a command that writes OUTPUT. If PTXRT_MADE_ONCE names a folder, build folders share the result
through it. Only the words are compared, so the folder must not outlive an edit: .ci/run makes one.
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

# With these, nvcc's output names the build folder.
UNSHARED = {"-G", "-lineinfo"}


def main(output: str, command: list[str]) -> int:
    folder = os.getenv("PTXRT_MADE_ONCE")
    if not folder or UNSHARED.intersection(command):
        return subprocess.call(command)
    kept = Path(folder, hashlib.sha256(repr(command).encode()).hexdigest())
    if kept.exists():
        shutil.copy(kept, output)
        return 0
    status = subprocess.call(command)
    if status == 0:
        os.replace(shutil.copy(output, f"{kept}.{os.getpid()}"), kept)
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
