"""Kernels that are written in C#. tests/packages has their build, as a user meets it.

PTXRT_TEST_SEED picks other random programs, and PTXRT_TEST_PROGRAMS sets their number.
"""

import os
import re
import shutil
import sys
from functools import cache
from pathlib import Path

import msbuild
import pytest
from msbuild import BUILD, ROOT, start

HERE = Path(__file__).parent
SDKS = {
    "own": os.environ["PTXRT_DOTNET"],
    "10": shutil.which("dotnet", path=ROOT / ".deps/dotnet10/lib/dotnet"),
}
BUILDS = [(sdk, configuration) for sdk in SDKS for configuration in ("Debug", "Release")]


def output(sdk):
    return BUILD / "tests/csharp_kernels" / sdk


@cache
def build(sdk, configuration):
    """Builds all that is run in that way, and gives the errors and warnings."""
    if not SDKS[sdk]:
        pytest.skip("needs .NET's SDK 10, which tools/dev test installs")
    output(sdk).mkdir(parents=True, exist_ok=True)
    # Each build has random programs of its own, and its share of all the forms.
    number = BUILDS.index((sdk, configuration)) + 1
    seed, count = os.getenv("PTXRT_TEST_SEED", "1"), os.getenv("PTXRT_TEST_PROGRAMS", "3")
    generator = [sys.executable, "-B", HERE / "differential/programs.py"]
    cases = start(*generator, f"{seed}.{number}", count, f"{number}/{len(BUILDS)}")
    assert cases.returncode == 0, cases.stdout
    (output(sdk) / f"{configuration}.Cases.cs").write_text(cases.stdout)

    projects = ["differential/Differential"]
    projects += ["Behaviour/Behaviour"] * (number != 2 and number != 3)
    projects += ["Refused/Refused"] * (number == 2)
    paths = [HERE / f"{name}.csproj" for name in projects]
    done = msbuild.build(*paths, sdk=SDKS[sdk], configuration=configuration, output=output(sdk))
    return sorted(set(re.findall(r"^.*: (?:error|warning) .*", done.stdout, re.M)))


def run(sdk, configuration, name, *arguments):
    assert [line for line in build(sdk, configuration) if "Refused.cs" not in line] == []
    program = output(sdk) / f"bin/{name}/{configuration.lower()}/{name}.dll"
    done = start(SDKS[sdk], program, *arguments)
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.mark.parametrize(("sdk", "configuration"), BUILDS)
def test_generated_programs_give_what_dotnet_gives(sdk, configuration):
    result = run(sdk, configuration, "Differential")
    runs, thrown = re.search(r"(\d+) runs, 0 differ, (\d+) threw", result).groups()
    assert int(runs) > 300
    assert int(thrown) > 20
    assert sdk == "own" or f"on .NET {sdk}" in result


@pytest.mark.parametrize(("sdk", "configuration"), [BUILDS[0], BUILDS[3]])
def test_behaviour(sdk, configuration):
    assert "ok deep_recursion_throws" in run(sdk, configuration, "Behaviour")


@pytest.mark.parametrize(("sdk", "configuration"), [BUILDS[0], BUILDS[3]])
def test_races_are_reported_in_the_terms_of_csharp(sdk, configuration, monkeypatch):
    build(sdk, configuration)
    monkeypatch.setitem(msbuild.ENVIRONMENT, "PTXRT_CHECK", "1")
    monkeypatch.setitem(msbuild.ENVIRONMENT, "PTXRT_DEVICE", "cpu")
    reports = run(sdk, configuration, "Behaviour", "races")
    assert "Gpu.AtomicAdd or Interlocked, or give each index its own element." in reports
    assert "of an array from Gpu.Shared (256 bytes)" in reports
    assert "put Gpu.SyncThreads() or Gpu.SyncWarp() between them" in reports
    assert "__" not in reports
    assert ("Races.cs:7 (" in reports) == (configuration == "Debug")
    assert ("PTX line" in reports) == (configuration == "Release")
    assert not re.search(r"(Races.cs:\d+), inlined at [^,]*\1\b", reports)


def test_what_is_out_of_scope_fails_the_build_at_its_line():
    lines = (HERE / "Refused/Refused.cs").read_text().splitlines()
    wanted = {n: line.split(" // ")[1] for n, line in enumerate(lines, 1) if " // " in line}
    found = [
        re.search(r"Refused.cs\((\d+),\d+\): error PTX0100: (.*)", e) for e in build(*BUILDS[1])
    ]
    assert sorted(int(error[1]) for error in found) == sorted(wanted)
    for error in found:
        words = map(re.escape, wanted[int(error[1])].split(" ... "))
        assert re.search(".*".join(words), error[2], re.I), error[0]


def test_a_damaged_reference_is_an_error_of_the_build(tmp_path):
    build(*BUILDS[0])
    steps = output("own") / "obj/Differential/debug/ptxrt/csharp"
    (tmp_path / "Shapes.dll").write_bytes(b"MZ")
    options = (steps / "kernels.options").read_text()
    (tmp_path / "options").write_text(f"reference={tmp_path / 'Shapes.dll'}\n{options}")
    compiler = output("own") / "bin/Ptxrt.Compiler/debug/Ptxrt.Compiler.dll"
    runtime = ["exec", "--runtimeconfig", steps / "runtime.json"]
    done = start(SDKS["own"], *runtime, compiler, "translate", tmp_path / "options")
    assert done.returncode == 2, done.stdout
    assert re.search("error PTX0100: .* is damaged, restore or rebuild it", done.stdout)
