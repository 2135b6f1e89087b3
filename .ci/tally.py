"""Adds up the results of a CI run. The arguments are the steps that failed."""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

REPORTS = [
    ("test", Path("build/meson-logs/testlog.json")),
    ("abi", Path("build-abi/abi.xml")),
    ("sanitize", Path("build-asan/meson-logs/testlog.json")),
    ("sanitize", Path("build-tsan/meson-logs/testlog.json")),
    ("windows", Path("build-windows/meson-logs/testlog.json")),
    ("package", Path("build-package/packages.xml")),
]


def meson_results(report: Path) -> Iterator[tuple[str, str]]:
    for line in report.read_text(encoding="utf-8").splitlines():
        test = json.loads(line)
        yield test["name"], {"OK": "passed", "SKIP": "skipped"}.get(test["result"], "failed")


def pytest_results(report: Path) -> Iterator[tuple[str, str]]:
    for case in ElementTree.parse(report).iter("testcase"):
        tags = {child.tag for child in case}
        if tags & {"failure", "error"}:
            yield case.attrib["name"], "failed"
        else:
            yield case.attrib["name"], "skipped" if "skipped" in tags else "passed"


def main(failed_steps: list[str]) -> int:
    results: list[tuple[str, str, str]] = []
    for step, report in REPORTS:
        if report.exists():
            read = meson_results if report.suffix == ".json" else pytest_results
            results += [(step, name, outcome) for name, outcome in read(report)]
    explained = {step for step, _, outcome in results if outcome == "failed"}
    results += [(step, "see above", "failed") for step in failed_steps if step not in explained]

    for step, name, outcome in results:
        if outcome != "passed":
            print(f"{outcome}: tools/dev {step}: {name}")
    totals = Counter(outcome for _, _, outcome in results)
    print(f"{totals['passed']} passed, {totals['failed']} failed, {totals['skipped']} skipped")
    return 1 if totals["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
