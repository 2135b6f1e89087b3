"""The C# binding: its own suite, the samples, the manual's code and generated wrappers."""

import os
import re
import subprocess

import pytest
from msbuild import BUILD, ENVIRONMENT, ROOT, build, project, run

PAGES = {"Manual": ROOT / "docs/csharp.md", "Readme": ROOT / "README.md"}


def bind(into, module, *options):
    output = into.with_name(f"{module.stem}.cs")
    command = [BUILD / "tools/ptxrt/ptxrt", "bind", module, "--lang", "csharp", "-o", output]
    subprocess.run([*command, *options], check=True)


@pytest.fixture(scope="module", autouse=True)
def built():
    manual, readme = (
        project(name, "".join(re.findall(r"```csharp\n(.*?)```", page.read_text(), re.S)))
        for name, page in PAGES.items()
    )
    bind(manual, BUILD / "ptx/add.ptx")
    wrappers = project("Wrappers", (ROOT / "tests/csharp/UseWrappers.cs").read_text())
    bind(wrappers, BUILD / "ptx/add.ptx")
    # The CPU device refuses this module's texture kernels, so it loads only if none is compiled.
    bind(wrappers, BUILD / "ptx/bindings.ptx", "--embed")
    bind(wrappers, BUILD / "ptx/clashes.ptx", "--embed")
    for module in (ROOT / "tests/conformance/ptx").glob("*.ptx"):
        bind(wrappers, module)
    checked_in = [*ROOT.glob("samples/csharp/*/*.csproj"), *ROOT.glob("tests/*/*/*.csproj")]
    done = build(manual, readme, wrappers, *checked_in)
    assert done.returncode == 0, done.stdout


def output_of(name):
    done = run(name)
    assert done.returncode == 0, done.stdout
    return done.stdout.splitlines()


def test_suite(capsys):
    lines = output_of("Tests")
    assert "ok EveryScalarArrives" in lines
    with capsys.disabled():
        print("", *lines, sep="\n")


def test_exit_with_live_handles_and_queued_work():
    done = run("Tests", "exit-with-live-handles")
    assert (done.returncode, done.stdout) == (42, "")


def test_public_surface_is_as_recorded():
    recorded = (ROOT / "tests/csharp/surface.txt").read_text().splitlines()
    done = run("Tests", "surface")
    assert done.returncode == 0, done.stdout
    (BUILD / "tests/csharp/surface.txt").write_text(done.stdout)
    present = done.stdout.splitlines()
    assert [line for line in recorded if line not in present] == [], "released, so it must stay"
    assert present == recorded, f"to record additions, copy {BUILD}/tests/csharp/surface.txt"


def test_frozen_client():
    done = run("Frozen", ROOT / "tests/csharp/Frozen/pricer.ptx")
    assert done.returncode == 0, done.stdout
    assert done.stdout.splitlines()[-1] == "the frozen client passed"


@pytest.mark.parametrize("version", ["0.9.0", "2.0.0"])
def test_a_native_library_of_another_major_version_is_refused(version, tmp_path, monkeypatch):
    source = tmp_path / "other.c"
    source.write_text(f'const char *ptxrt_version(void) {{ return "{version}"; }}')
    compiler = os.environ["PTXRT_CC"]
    subprocess.run(
        [compiler, "-shared", "-fPIC", source, "-o", tmp_path / "libptxrt.so"], check=True
    )
    monkeypatch.setitem(ENVIRONMENT, "LD_LIBRARY_PATH", str(tmp_path))
    assert f"but version {version} was loaded" in run("Add").stdout


def test_add_sample():
    assert output_of("Add") == ["111 222 333 444 555"]


def test_tour_sample():
    assert output_of("Tour") == [
        "kernels: empty, hello, multiply, sum",
        "kernels: add",
        "the empty kernel ran",
        "5 + 7 = 12",
        "Hello, world",
        "the vector sum ends with 2000",
        "(3 + 4i) * i = -4 + 3i",
        "freed: True",
    ]


@pytest.mark.parametrize("name", PAGES)
def test_page_prints_what_its_comments_say(name):
    assert output_of(name) == re.findall(r"WriteLine\(.*; +// (.*)", PAGES[name].read_text())


def test_wrappers_run_and_notice_a_stale_module():
    *results, stale = "\n".join(output_of("Wrappers")).split("\n", 4)
    assert results == ["5 3 10", "-2 -4 -6 -8 1 0.5 2 8000000000", "4 1 7 3", "0 1 2 3 4 5 6 7"]
    assert "stale" in stale


def test_wrong_calls_of_a_wrapper_do_not_compile():
    lines = [
        "Ptxrt.DeviceBuffer<int> ints = null!; Ptxrt.DeviceBuffer<float> floats = null!;",
        "AddKernels kernels = null!;",
        "kernels.Add(1, ints, ints, ints, 1);",
        "kernels.Add(1, ints, ints, ints);",
        "kernels.Add(1, floats, ints, ints, 1);",
        "kernels.Add(1, ints, ints, ints, 1.5);",
        "kernels.Add(1, ints, ints, new int[1], 1);",
    ]
    wrong = project("Wrong", "\n".join(lines))
    bind(wrong, BUILD / "ptx/add.ptx")
    refused = re.findall(r"Program\.cs\((\d+),\d+\): error", build(wrong).stdout)
    assert set(refused) == {"4", "5", "6", "7"}


def test_every_function_of_the_header_is_bound():
    header = (ROOT / "include/ptxrt.h").read_text()
    declared = set(re.findall(r"^PTXRT_API [^(]*\bptxrt_(\w+)\(", header, re.M))
    source = (ROOT / "bindings/csharp/Ptxrt/Native.cs").read_text()
    known_otherwise = {"error_status", "type_name", "buffer_type", "buffer_host"}
    known_otherwise |= {"launch_start", "pending_wait"}
    assert declared - set(re.findall(r"ptxrt_(\w+)\(", source)) == known_otherwise
