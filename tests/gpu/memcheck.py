#!/usr/bin/env python3
"""Runs the tests that use a GPU under compute-sanitizer, which must find nothing unexpected."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

Test = dict[str, Any]

SANITIZER = [
    "compute-sanitizer",
    "--tool=memcheck",
    "--leak-check=full",
    "--report-api-errors=explicit",
    "--max-connections=256",
    "--target-processes=all",
    "--require-cuda-init=no",
    "--print-limit=0",
]
SUITES = {"runtime", "modules", "gpu", "abi", "faults", "conformance", "samples"}
ARGUMENTS = {"soak": ["10", "--instrumented"]}
LEFT_OUT = {
    "random_launches": "it runs on the stand-in driver and the CPU device",
    "sweep_code": "likewise",
    "sweep_work": "likewise",
    "conformance_checked": "it runs on the CPU device",
    "conformance_guarded": "likewise",
    "conformance_guarded_split": "likewise",
    "conformance_split": "likewise",
    "stand-in kernel faults": "it runs on the stand-in driver",
    "modules driver": "likewise",
    "modules reload_driver": "likewise",
    "embedding_samples": "it builds projects, whose kernel is the add sample's",
}
# Its kernels fault on purpose, so it shows that the sanitizer is watching.
CONTROL, CONTROL_REPORT = "kernel faults", "Invalid __global__ write"
# What a test provokes on purpose, to see that ptxrt explains or survives it.
REFUSED_PTX = r"(INVALID_PTX|UNSUPPORTED_PTX_VERSION) .* cu(ModuleLoadDataEx|LibraryGetModule)"
# This is the documented answer, and the only way to learn that the default stream is unusable.
IN_A_CAPTURE = r"STREAM_CAPTURE_IMPLICIT .* cuStreamIsCapturing"
PROVOKED = {
    "buffers": r"OUT_OF_MEMORY .* cuMemAlloc",
    "exits": r"^Leaked ",  # it exits with live handles
    "gpu captures": IN_A_CAPTURE,
    # Also a copy that runs out of a pinned range, and pinning what is pinned: both then work.
    "gpu ordering": IN_A_CAPTURE + r"|INVALID_VALUE .* cuMem(cpyHtoD|cpyDtoH|HostRegister)",
    "interop": IN_A_CAPTURE,
    "modules link": r"INVALID_SOURCE .* cuLinkComplete",
    "modules load": REFUSED_PTX,
    "modules options": REFUSED_PTX + r"|INVALID_SOURCE .* cuLinkComplete",
    "modules reload": REFUSED_PTX,
    "modules reload_variables": REFUSED_PTX,
    # Also an object that one of its kernels makes with `new`, and leaves for the next.
    "modules slices": REFUSED_PTX + r"|Leaked 8 bytes at \w+ on the device heap",
}


def reports(logs: Path) -> Counter[str]:
    """Counts the first line of each report; the lines that follow one are indented further."""
    text = "".join(log.read_text(errors="replace") for log in logs.glob("*.sanitizer"))
    heads = re.findall(r"^=========[ ](\S.*)$", text, re.MULTILINE)
    return Counter(h for h in heads if not re.match(r"COMPUTE-SANITIZER|\w+ SUMMARY", h))


def environment(test: Test) -> dict[str, str]:
    """As Meson does, puts the test's library folders before the caller's."""
    folders = (given.get("LD_LIBRARY_PATH") for given in (test["env"], os.environ))
    return {
        "PTXRT_DEVICE": "gpu",
        "TEST_COMPUTE_SANITIZER": "1",
        **os.environ,
        **test["env"],
        "LD_LIBRARY_PATH": os.pathsep.join(filter(None, folders)),
    }


def run(test: Test, logs: Path) -> int:
    logs.mkdir(parents=True, exist_ok=True)
    for old in logs.glob("*.sanitizer"):
        old.unlink()
    command = [*SANITIZER, f"--log-file={logs}/%p.sanitizer"]
    # The CUDA runtime, which one sample uses, never unloads its own modules.
    if test["name"] != "c_samples":
        command.append("--detect-missing-module-unload")
    with (logs / "output").open("w") as output:
        return subprocess.run(
            command + test["cmd"] + ARGUMENTS.get(test["name"], []),
            cwd=test["workdir"],
            env=environment(test),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            check=False,
        ).returncode


def check(test: Test, folder: Path) -> bool:
    name = test["name"]
    logs = folder / name.replace(" ", "_")
    status = run(test, logs)
    found = reports(logs)
    if name == CONTROL:
        seen = any(CONTROL_REPORT in head for head in found)
        problems = [] if seen else ["the sanitizer missed a deliberate fault"]
    else:
        expected = PROVOKED.get(name, "$^")
        problems = [f"{n} x {head}" for head, n in found.items() if not re.search(expected, head)]
        problems += [f"exit status {status}"] if status else []
    verdict = f"FAIL {name}: see {logs}" if problems else f"ok   {name}: {found.total()} provoked"
    print("\n    ".join([verdict, *problems]) + "\n", end="", flush=True)
    return not problems


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder with the tests built")
    parser.add_argument("names", nargs="*", help="only these tests")
    parser.add_argument("--logs", type=Path, help="default: memcheck, in the build folder")
    options = parser.parse_args()
    if not shutil.which(SANITIZER[0]):
        parser.error("compute-sanitizer is not on the PATH; it comes with the CUDA toolkit")
    tests = [
        test
        for test in json.loads((options.build / "meson-info/intro-tests.json").read_text())
        if test["suite"][0].partition(":")[2] in SUITES
        and test["name"] in (options.names or [test["name"]])
        and test["name"] not in LEFT_OUT
    ]
    if not tests:
        parser.error("no test matches")
    folder = (options.logs or options.build / "memcheck").resolve()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = sum(pool.map(lambda test: check(test, folder), tests))
    print(f"{passed} passed, {len(tests) - passed} failed")
    return int(passed < len(tests))


if __name__ == "__main__":
    sys.exit(main())
