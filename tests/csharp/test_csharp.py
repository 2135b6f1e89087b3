"""The C# binding: its own suite, the samples, the manual's code and generated wrappers."""

import re
import subprocess

import pytest
from msbuild import BUILD, ROOT, build, project, run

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
    # The CPU device cannot load this module's texture kernels.
    used = [f"--kernel={n}" for n in ("scalars", "scale<double>", "split", "is_null", "plain")]
    bind(wrappers, BUILD / "ptx/bindings.ptx", "--embed", *used)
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
    *results, stale = "\n".join(output_of("Wrappers")).split("\n", 3)
    assert results == ["5 3", "-2 -4 -6 -8 1 0.5 2 8000000000", "4 1 7 3"]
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
    known_otherwise = {"error_status", "type_name", "type_size", "buffer_type"}
    assert declared - set(re.findall(r"ptxrt_(\w+)\(", source)) == known_otherwise
