"""Kernels that are written in C#, built with the packages."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import HIDE_TOOLKIT
from dotnet import AWKWARD, build, item, messages, project, write

pytestmark = pytest.mark.usefixtures("feed")

LIBRARY = """public static class Maths
{
    public static int Add(int a, int b) => a + b;
}
"""
PROGRAM = """using System;
using Ptxrt;

using var device = Device.Open();
int[] c = new int[2];
device.For(1, i => c[i] = Maths.Add(5, 7));
device.Put(1, c, 3);
try { device.For(3, i => c[i] += 0); }
catch (IndexOutOfRangeException e)
{ Console.WriteLine($"{c[0]} {c[1]} {e.Message.Split(' ')[0]}"); }

class Kernels
{
    [Kernel] static void Put(Span<int> c, int value) => c[1] = value;
}
"""


@pytest.fixture
def app(tmp_path, monkeypatch, version):
    (tmp_path / AWKWARD).mkdir()
    monkeypatch.chdir(tmp_path / AWKWARD)
    write("maths/Maths.cs", LIBRARY)
    project("maths/maths.csproj")
    write("app/내 Program.cs", PROGRAM)
    project(
        "app/app.csproj",
        item("PackageReference", "Ptxrt", Version=version),
        item("PackageReference", "Ptxrt.Nvrtc.linux-x64", Version=version, PrivateAssets="all"),
        item("ProjectReference", "../maths/maths.csproj"),
        OutputType="Exe",
        PtxrtKernelsOutputPath="kept",
    )


def test_kernels_follow_each_edit_and_can_be_kept(run, app, feed, version):
    def answer():
        return run("dotnet", *Path("app/bin/Debug").resolve().glob("*/app.dll"), cwd="/")

    assert build("app") == []
    assert answer() == "12 3 내"
    (program,) = Path("app/obj/Debug").glob("*/app.dll")
    built = program.stat().st_mtime_ns
    assert build("app", "--no-restore") == []
    assert program.stat().st_mtime_ns == built

    # The library's declarations stay the same, so the C# compiler alone would leave the program be.
    write("maths/Maths.cs", LIBRARY.replace("a + b", "new int[a].Length"))
    for _ in range(2):
        (error,) = build("app", "--no-restore", succeeds=False)
        assert re.search(
            r"Maths\.cs\(3,44\): error PTX0100: .* allocates .* \(내 Program.cs:6\)", error
        )
    write("maths/Maths.cs", LIBRARY.replace("a + b", "a + b + 8"))
    assert build("app", "--no-restore") == []
    assert answer() == "20 3 내"

    command = shutil.copy(feed / f"ptxrt/{version}/tools/linux-x64/ptxrt", "ptxrt")
    Path(command).chmod(0o755)
    for kept in ("cu", "ptx"):
        line = f"run app/kept/app.kernels.{kept} Kernels_Put_Kernel --device cpu --threads 1"
        assert run("./ptxrt", *line.split(), "inout=1,2", "2", "9", "null", "0") == "arg0: 1 9"


def test_a_program_published_with_no_pdb_names_the_line(run, app, tmp_path):
    write("app/내 Program.cs", PROGRAM.replace("Split(' ')[0]", "Split(' ')[1]"))
    out = tmp_path / "out"  # the SDK cannot publish to a path with an apostrophe
    assert messages("publish", "app", "-o", out, "-p:DebugType=none", succeeds=True) == []
    assert not list(out.glob("*.pdb"))
    assert run("dotnet", out / "app.dll", cwd="/") == "12 3 Program.cs:8:"


GENERIC_LIBRARY = """using Ptxrt;
public interface IOperation { int Apply(int x); }
public static class Maths
{
    public static void Map<T>(Device device, int[] x, T operation) where T : struct, IOperation =>
        device.For(x.Length, i => x[i] = operation.Apply(x[i]));

    [Kernel]
    public static void First<T>(int[] x) where T : struct, IOperation => x[0] = new T().Apply(x[0]);
}
"""
GENERIC_USER = """using var device = Ptxrt.Device.Open();
int[] x = { 1, 2 };
Maths.Map(device, x, new Triple());
device.First<Triple>(1, x);
System.Console.WriteLine($"{x[0]} {x[1]}");
struct Triple : IOperation { public int Apply(int x) => 3 * x; }
"""


def test_a_generic_kernel_of_a_library_takes_the_callers_struct(run, app, version):
    write("maths/Maths.cs", GENERIC_LIBRARY)
    project("maths/maths.csproj", item("PackageReference", "Ptxrt", Version=version))
    write("app/내 Program.cs", GENERIC_USER)
    assert build("app") == []
    assert run("dotnet", *Path("app/bin/Debug").resolve().glob("*/app.dll")) == "9 6"


HANDS_ON = """public static class Outer
{
    public static void Map<T>(int[] x) where T : struct, IOperation => Easy.Map<T>(x);
}
"""
EASY = """public static class Easy
{
    public static void Map<T>(int[] x) where T : struct, IOperation =>
        Maths.Map(Ptxrt.Device.Open(), x, new T());
}
"""
LOADS_SOURCE = """Outer.Map<Triple>(x);
try { device.LoadModuleText("__global__ void k() {}"); }
catch (Ptxrt.PtxrtException e) { System.Console.WriteLine(e.Message); }
"""


@pytest.fixture
def no_toolkit(tmp_path, monkeypatch):
    """Puts a dotnet on the path that sees no toolkit."""
    if subprocess.run(["unshare", "-rm", "sh", "-ec", HIDE_TOOLKIT]).returncode:
        pytest.skip("cannot hide the toolkit")
    hidden = ["unshare", "-rm", "sh", "-ec", f'{HIDE_TOOLKIT}; exec "$@"', "sh"]
    write("bin/dotnet", f'#!/bin/sh\nexec {shlex.join([*hidden, shutil.which("dotnet")])} "$@"\n')
    Path("bin/dotnet").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:/usr/bin:/bin")
    for name in ("CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV"):
        monkeypatch.delenv(name, raising=False)


def test_a_generic_kernel_of_a_package_is_built_by_a_program_with_no_kernels(
    run, no_toolkit, version, dist, tmp_path, monkeypatch
):
    monkeypatch.setenv("RestoreAdditionalProjectSources", str(tmp_path / "packed"))
    (tmp_path / "packed").mkdir()
    write("maths/Maths.cs", GENERIC_LIBRARY + EASY)
    project("maths/maths.csproj", item("PackageReference", "Ptxrt", Version=version))
    assert messages("pack", "maths", "-o", "packed", succeeds=True) == []
    # It uses nothing of Ptxrt itself.
    write("outer/Outer.cs", HANDS_ON)
    project("outer/outer.csproj", item("PackageReference", "maths", Version="1.0.0"))
    write(
        "app/Program.cs", GENERIC_USER.replace("Maths.Map(device, x, new Triple());", LOADS_SOURCE)
    )
    project("app/app.csproj", item("ProjectReference", "../outer/outer.csproj"), OutputType="Exe")

    (error,) = build("app", succeeds=False)
    assert re.search(r"need NVRTC .* this project builds .*Maths\.(Map|First)", error)
    assert error.endswith(f'package Ptxrt.Nvrtc.linux-x64 --source "{dist}"')
    run(*shlex.split(error.partition("run: ")[2]))
    assert build("app") == []
    lines = run("dotnet", *Path("app/bin/Debug").resolve().glob("*/app.dll")).splitlines()
    assert lines[1].startswith("  The Ptxrt.Nvrtc packages serve only the build.")
    assert lines[2:] == ["9 6"]


def test_a_method_that_cannot_be_a_kernel_is_refused_at_its_name(app):
    wrong = """class Wrong
    {
        [Ptxrt.Kernel] void Instance() { }
        [Ptxrt.Kernel] static void Text(string name) { }
        [Ptxrt.Kernel] static void Hides(Hidden[] all) { }
        struct Hidden { }
    }"""
    write("app/Wrong.cs", wrong)
    errors = [error.rpartition("/")[2] for error in build("app", succeeds=False)]
    assert [error[:60] for error in errors] == [
        "Wrong.cs(3,29): error PTX0100: The kernel Instance must be s",
        "Wrong.cs(4,36): error PTX0100: The kernel Text cannot take s",
        "Wrong.cs(5,36): error PTX0100: The kernel Hides takes Hidden",
    ]
