#!/usr/bin/env python3
"""Check that `ptxrt list` finds the kernels that cuobjdump does in the toolkit's own libraries."""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

LIBRARIES = ["libcurand.so", "libcublas.so", "libcusparse.so", "libcusolver.so", "libcudadevrt.a"]
SKIPPED = 77
ROUNDS = 5


def output(command: list[str]) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def matching_entries(ours: list[str], theirs: list[str]) -> int:
    """Count the entries, which cuobjdump gives once for each cubin. Exit if the two differ."""
    images = json.loads(output([*ours, "--json"]))["images"]
    found = Counter(k["symbol"] for i in images if i["kind"] == "cubin" for k in i["kernels"])
    lines = output(theirs).splitlines()
    expected = Counter(line.split()[-1] for line in lines if "STO_ENTRY" in line)
    # ptxrt also finds the fatbins that a library keeps among its data.
    found = Counter({symbol: count for symbol, count in found.items() if symbol in expected})
    if found != expected or not found:
        missing, extra = list(expected - found), list(found - expected)
        sys.exit(f"{ours[-1]}: missing {missing[:5]}, extra {extra[:5]}")
    return sum(found.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ptxrt")
    parser.add_argument("toolkit", type=Path)
    parser.add_argument("--time", action="store_true", help="also time both, interleaved")
    options = parser.parse_args()

    cuobjdump = shutil.which("cuobjdump") or shutil.which(options.toolkit / "bin" / "cuobjdump")
    if not cuobjdump:
        print("skipped: cuobjdump is not installed")
        return SKIPPED
    checked = 0
    for name in LIBRARIES:
        path = min(options.toolkit.glob(f"lib*/{name}*"), default=None)
        if not path:
            print(f"{name:16} skipped: not installed")
            continue
        ours, theirs = [options.ptxrt, "list", str(path)], [cuobjdump, "-symbols", str(path)]
        row = f"{name:16} {matching_entries(ours, theirs):6} entries"
        if options.time:
            rounds = [(seconds(ours), seconds(theirs)) for _ in range(ROUNDS)]
            mine, baseline = (statistics.median(column) for column in zip(*rounds, strict=True))
            row += f"  ptxrt {mine:6.3f} s  cuobjdump {baseline:6.3f} s"
            row += f"  ratio {mine / baseline:.2f} (target: at most 1)"
        print(row, flush=True)
        checked += 1
    return 0 if checked else SKIPPED


if __name__ == "__main__":
    sys.exit(main())
