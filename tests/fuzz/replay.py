"""Usage: replay.py TARGET BUILD PROGRAM. Gives a target its seeds and its regression inputs."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import seeds


def main() -> None:
    target, build, program = sys.argv[1:]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        seeds.write(target, Path(build), folder)
        inputs = sorted(path.name for path in folder.iterdir())
        assert inputs, "there are no seeds"
        subprocess.run(
            [Path(program).resolve(), *inputs],
            cwd=folder,
            env=os.environ | {"PTXRT_CACHE_DIR": str(folder / "cache")},
            stdout=subprocess.DEVNULL,
            check=True,
        )


if __name__ == "__main__":
    main()
