"""The build targets, as a user meets them. tests/command/test_msbuild.py has the finer cases."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import WITH_WINDOWS
from dotnet import AWKWARD, MIX, PROGRAM, build, item, messages, project, write

pytestmark = pytest.mark.usefixtures("feed")


@pytest.fixture
def packages(version):
    nvrtc = item("PackageReference", "Ptxrt.Nvrtc.linux-x64", Version=version, PrivateAssets="all")
    return item("PackageReference", "Ptxrt", Version=version), nvrtc


@pytest.fixture
def app(tmp_path, monkeypatch):
    folder = tmp_path / AWKWARD
    write(folder / "mix.cu", MIX)
    write(folder / "step.h", "#define STEP 10\n")
    write(folder / "Program.cs", PROGRAM)
    monkeypatch.chdir(folder)
    return folder


def times(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def answer(run, *folders):
    (program,) = Path("bin", *folders).resolve().glob("*/app.dll")
    return run("dotnet", program, cwd="/")


def test_edit_build_and_run(run, app, packages, feed, version, tmp_path, monkeypatch):
    project("app.csproj", *packages, item("CudaKernels", "*.cu"), OutputType="Exe")
    write("spare.cu", "#include <cub/block/block_reduce.cuh>\n__global__ void spare() {}\n")
    run("dotnet", "restore", "--disable-build-servers")
    (feed / f"ptxrt/{version}/tools/linux-x64/ptxrt").chmod(0o444)
    unpacked = times(feed)

    # The editor's first look, before any build. The package wins over the toolkit that is named.
    toolkit = Path(shutil.which("nvcc")).resolve().parents[1]
    watch = next(Path(shutil.which("dotnet")).resolve().parent.glob("sdk/**/DotNetWatch.targets"))
    look = ["dotnet", "msbuild", "-t:Compile,_CollectWatchItems", "-p:DesignTimeBuild=true"]
    look += [f"-p:CustomAfterMicrosoftCommonTargets={watch}"]
    look += ["-p:SkipCompilerExecution=true", "-getItem:Compile,UpToDateCheckOutput,Watch"]

    def seen_by_the_editor(**variables):
        items = json.loads(run(*look, **variables))["Items"]
        names = {kind: {Path(one["FullPath"]).name for one in items[kind]} for kind in items}
        assert {"mix.cu", "step.h"} <= names["Watch"]
        # Visual Studio starts a build whenever an output is missing.
        assert not all(Path(one["FullPath"]).exists() for one in items["UpToDateCheckOutput"])
        return sorted(name.split(".")[0] for name in names["Compile"] if name.endswith(".g.cs"))

    loader = {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": tmp_path / "loaded"}
    assert seen_by_the_editor(CUDA_HOME=toolkit, **loader) == ["MixKernels", "SpareKernels"]
    log = "".join(path.read_text() for path in tmp_path.glob("loaded.*"))
    loaded = re.findall(r"calling init: (.*/lib(?:nv|cuda).*)", log)
    assert loaded
    assert all(Path(library).is_relative_to(feed) for library in loaded)

    assert build("--no-restore") == []
    assert answer(run, "Debug") == "13 14"
    assert not [path for path in Path("bin").rglob("*") if "nvrtc" in path.name]
    before = times(app / "bin") | times(app / "obj/Debug")
    assert build("--no-restore") == []
    assert times(app / "bin") | times(app / "obj/Debug") == before

    write("step.h", "#define STEP 10\n__device__ int f() { return wrong; }\n")
    error = f'{app}/step.h(2): error PTX0000: identifier "wrong" is undefined'
    assert build("--no-restore", succeeds=False) == [error]
    assert seen_by_the_editor() == ["MixKernels", "SpareKernels"]

    write("step.h", "#define STEP 20\n")
    os.remove("spare.cu")
    assert build("--no-restore") == []
    assert answer(run, "Debug") == "23 24"
    assert b"SpareKernels" not in next(Path("bin").rglob("app.dll")).read_bytes()

    assert messages("clean", succeeds=True) == []
    assert not list(Path("obj").rglob("*Kernels*"))
    assert times(feed) == unpacked


def test_debug_builds_name_the_line_and_warnings_can_be_errors(run, app, packages):
    project("app.csproj", *packages, item("CudaKernels", "mix.cu"), OutputType="Exe")
    write("step.h", "#define STEP a[1000]\n__device__ void f() { int idle; }\n")
    idle = f'{app}/step.h(2): {{}} PTX0177: variable "idle" was declared but never referenced'
    assert build() == [idle.format("warning")]
    (program,) = Path("bin").rglob("app.dll")
    fault = subprocess.run(["dotnet", program], capture_output=True, text=True)
    assert "mix.cu:5" in fault.stderr

    strict = ["--no-restore", "-c", "Release", "-p:TreatWarningsAsErrors=true"]
    assert build(*strict, succeeds=False) == [idle.format("error")]
    assert "--line-info" not in next(Path("obj/Release").rglob("plan")).read_text()
    assert build(*strict, "-p:NoWarn=PTX0177", "-t:PtxrtBindKernels") == []


def test_another_language_is_told_to_use_a_library(app, packages):
    project("app.vbproj", packages[0], item("CudaKernels", "mix.cu"))
    (error,) = build(succeeds=False)
    assert "Put the items in a C# class library" in error


def test_what_the_licence_withholds_is_one_command_away(app, packages, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    # Or this machine's nvcc would step in.
    project("app.csproj", *packages, item("CudaKernels", "mix.cu", BindOptions="--compiler=nvrtc"))
    write("step.h", "#include <cuda_bf16.h>\n#define STEP 1\n")
    (error,) = build(succeeds=False)
    assert error.startswith(f"{app}/step.h(1): error")
    target = Path(re.search(r'run: pip install --target "(.*)" "cuda-toolkit\[.*"$', error)[1])
    assert target.is_relative_to(tmp_path)

    # This machine's toolkit stands in for the download.
    (target / "nvidia").mkdir(parents=True)
    (target / "nvidia/cu13").symlink_to(Path(shutil.which("nvcc")).resolve().parents[1])
    assert build("--no-restore", "-t:PtxrtBindKernels") == []


LIBRARY_USER = """using var device = Ptxrt.Device.Open();
using var plain = MixKernels.Load(device);
using var other = Far.Away.MixKernels.Load(device);
using var scale = Scaling.Load(device);
using var add = AddKernels.Load(device);
int[] a = {3, 4}, b = new int[2], c = new int[2], d = new int[2];
plain.Mix(2, b, a);
other.Mix(2, c, a);
add.Add(2, d, b, c, 2);
scale.ScaleIntPtr3(2, d);
System.Console.WriteLine(d[0] + " " + d[1] + " " + System.Environment.Is64BitProcess);
"""


def write_library(packages, root, add_ptx, **properties):
    write("library/mix.cu", MIX)
    write("library/step.h", "#define STEP 10\n")
    write('library/a;b "c" %41/mix.cu', MIX)
    write("library/my headers/step.h", "#define STEP ((int)sizeof(TEXT) * TIMES)\n")
    write(
        "library/scale.cu",
        "template <class P, int n> __global__ void scale(P p) { p[threadIdx.x] *= n; }\n",
    )
    for file in [add_ptx, root / "ptx/add.cu"]:
        shutil.copy(file, "library")
    project(
        "library/library.csproj",
        *packages,
        item("CudaKernels", "mix.cu", Chips="compute_75", CompilerOptions="--use_fast_math"),
        item(
            "CudaKernels",
            "a*/*.cu",
            Namespace="Far.Away",
            IncludeDirectories="missing;my headers",
            Defines='TEXT="$HOME `id` & %25PATH%25%3B\\n";\n  TIMES=100',
        ),
        item(
            "CudaKernels",
            "scale.cu",
            ClassName="Scaling",
            Instances="scale<int*, 3>;scale<float*, 2>",
        ),
        item("CudaKernels", "add.ptx", TypesFrom="add.cu", BindOptions="--kernel=add"),
        **properties,
    )


def test_a_published_program_gets_all_through_a_library(run, root, packages, add_ptx):
    write_library(packages, root, add_ptx, GenerateDocumentationFile="true")
    write("app/Program.cs", LIBRARY_USER)
    reference = item("ProjectReference", "../library/library.csproj")
    project("app/app.csproj", reference, OutputType="Exe")
    assert messages("publish", "app", "-m", "-o", "out", succeeds=True) == []
    assert run("dotnet", Path("out/app.dll").resolve(), cwd="/") == "6648 6654 True"
    assert "nvrtc" not in Path("out/app.deps.json").read_text().lower()


FRAMEWORK_FROM_MONO = """<Project>
  <PropertyGroup>
    <AutomaticallyUseReferenceAssemblyPackages>false</AutomaticallyUseReferenceAssemblyPackages>
  </PropertyGroup>
  <PropertyGroup Condition="'$(TargetFramework)' == 'net472'">
    <FrameworkPathOverride>{api}</FrameworkPathOverride>
    <Prefer32Bit>true</Prefer32Bit>
  </PropertyGroup>
  <ItemGroup Condition="'$(TargetFramework)' == 'net472'">
    <Reference Include="{api}/Facades/netstandard.dll" Private="false" />
  </ItemGroup>
</Project>"""


@pytest.mark.skipif(not shutil.which("mono"), reason="needs Mono")
def test_one_solution_for_dotnet_and_for_framework(run, root, packages, add_ptx):
    api = Path(shutil.which("mono")).resolve().parents[1] / "lib/mono/4.7.2-api"
    write("Directory.Build.props", FRAMEWORK_FROM_MONO.format(api=api))
    both = {"TargetFrameworks": "net$(BundledNETCoreAppTargetFrameworkVersion);net472"}
    write_library(packages, root, add_ptx, **both)
    write("app/Program.cs", LIBRARY_USER)
    reference = item("ProjectReference", "../library/library.csproj")
    project("app/app.csproj", reference, OutputType="Exe", LangVersion=9, **both)
    assert build("app", "-m") == []

    (modern,) = Path("app/bin").resolve().glob("Debug/*/app.dll")
    old = Path("app/bin/Debug/net472/app.exe").resolve()
    assert run("dotnet", modern, cwd="/") == run("mono", old, cwd="/") == "6648 6654 True"
    assert (old.parent / "ptxrt.dll").exists() == WITH_WINDOWS
    # The runtime's header: its size, version 2.5, where the metadata is, and the flag for IL alone.
    assert re.search(rb"H\0\0\0\x02\0\x05\0.{8}\x01\0\0\0", old.read_bytes(), re.S)
