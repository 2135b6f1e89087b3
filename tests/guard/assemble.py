"""NVIDIA's assembler takes all that the guard and the splitter write.

assemble.py PTXAS REWRITE SPLITS PTX_OR_FOLDER...
"""

import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def target_of(path: Path) -> tuple[int, str]:
    """The running driver's chip, unless the file needs a later one."""
    found = re.search(r"^\s*\.target\s+sm_(\d+)([af]?)", path.read_text(), re.MULTILINE)
    assert found, f"{path} has no target"
    return max(int(found[1]), 89), found[2]


def collect(rewrite: str, splits: str, sources: list[Path], folder: Path) -> list[Path]:
    environment = os.environ | {"RUNNING_DRIVER_PTX": str(folder), "PTXRT_DEVICE": "cpu"}
    by_chip = defaultdict(list)
    for source in sources:
        by_chip[target_of(source)[0]].append(source)
    for chip, files in by_chip.items():
        subprocess.run([rewrite, str(chip), *files], env=environment, check=True)

    guarded = [text for path in folder.iterdir() if "$$launch" in (text := path.read_text())]
    for source in sources:
        first = re.search(r"\.entry\s+[\w$]+", source.read_text())
        assert first and any(first[0] in text for text in guarded), f"{source} was not guarded"

    subprocess.run([splits], env=environment, check=True, stdout=subprocess.DEVNULL)
    return sorted(folder.iterdir(), key=lambda path: -path.stat().st_size)


def assemble(ptxas: str, path: Path) -> bool:
    chip, suffix = target_of(path)
    if ".debug_str" not in (text := path.read_text()):
        # Triton's files were stored without the section that their inlined lines name.
        path.write_text(re.sub(r", function_name .*", "", text))
    command = [ptxas, "-O0", f"-arch=sm_{chip}{suffix}", "-o", os.devnull, str(path)]
    if path.name.endswith(".part.ptx"):
        command.append("--compile-only")
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if newest := re.search(r"current version is '([\d.]+)'", result.stderr):
        path.write_text(re.sub(r"\.version\s+[\d.]+", f".version {newest[1]}", path.read_text()))
        return assemble(ptxas, path)
    if result.returncode:
        lines = path.read_text().splitlines()
        print(
            "ptxas refuses the module of", re.findall(r"\.entry\s+([\w$]+)", "\n".join(lines))[:3]
        )
        for message in [line for line in result.stderr.splitlines() if " info " not in line][:10]:
            place = re.search(r", line (\d+);", message)
            print(message, lines[int(place[1]) - 1] if place else "", sep="\n")
    return result.returncode == 0


def main() -> int:
    ptxas, rewrite, splits, *inputs = sys.argv[1:]
    sources = [
        file
        for path in map(Path, inputs)
        for file in (sorted(path.glob("*.ptx")) if path.is_dir() else [path])
    ]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        saved = collect(rewrite, splits, sources, Path(folder))
        passed = sum(pool.map(lambda path: assemble(ptxas, path), saved))
    print(f"{passed} assembled, {len(saved) - passed} refused")
    return int(passed < len(saved))


if __name__ == "__main__":
    sys.exit(main())
