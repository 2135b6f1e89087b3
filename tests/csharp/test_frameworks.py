"""The netstandard2.0 build, and a wrapper with types on each framework.

Mono stands in for .NET Framework. tests/bind has the wrapper's kernels and their results.
"""

import json
import re
import shutil
import subprocess
from pathlib import Path
from xml.sax.saxutils import quoteattr

import pytest
from msbuild import BUILD, ENVIRONMENT, OUTPUT, ROOT, WORK, build, dotnet, project, run, start

COMMAND, SHARED, HERE = BUILD / "tools/ptxrt/ptxrt", ROOT / "tests/bind", ROOT / "tests/csharp"
MONO = shutil.which("mono")
API = MONO and Path(MONO).resolve().parents[1] / "lib/mono/4.7.2-api"
HAS_MONO = API and API.is_dir()
SUITE = OUTPUT / "bin/Suite/release/Tests.exe"
DEVICES = json.loads(subprocess.check_output([COMMAND, "devices", "--json"]))
OLD_CSHARP = {"LangVersion": "7.3", "Nullable": "disable", "ImplicitUsings": "disable"}

needs_mono = pytest.mark.skipif(not HAS_MONO, reason="needs Mono and its reference assemblies")
needs_nvrtc = pytest.mark.skipif(not DEVICES["nvrtc"]["found"], reason="needs NVRTC")


def item(kind, path, **metadata):
    more = "".join(f" {key}={quoteattr(str(value))}" for key, value in metadata.items())
    return f"<{kind} Include={quoteattr(str(path))}{more} />"


def net472_project(name, program, items, **properties):
    items += item("Reference", API / "Facades/netstandard.dll", Private="false")
    properties |= {"FrameworkPathOverride": API, "AutomaticallyUseReferenceAssemblyPackages": False}
    return project(name, program, "net472", items, **properties)


def wrapper_projects():
    folder = WORK / "wrappers"
    folder.mkdir(parents=True, exist_ok=True)
    for output, source, *options in [
        ("Shapes.cs", "shapes.cu", "--namespace", "Sim.Gpu"),
        ("Again.cs", "shapes.cu", "--namespace", "Sim.Gpu", "--name", "Again"),
        ("Names.cs", "names.cu"),
    ]:
        command = [COMMAND, "bind", SHARED / source, "--lang", "csharp", "--embed", *options]
        subprocess.run([*command, "-o", folder / output], check=True)
    program, wrappers = (HERE / "UseShapes.cs").read_text(), item("Compile", folder / "*.cs")
    # What an earlier release wrote must compile for each framework too.
    wrappers += item("Compile", HERE / "Frozen-1.1/SimKernels.cs")
    yield project("Shapes", program, items=wrappers)
    library = project(
        "Library", program, "netstandard2.0", wrappers, OutputType="Library", **OLD_CSHARP
    )
    yield project("Host", "UseShapes.Main();", items=item("ProjectReference", library))
    # Unity's language, and what it defines of the symbols that wrappers look at.
    unity = {"LangVersion": "9", "OutputType": "Library", "DefineConstants": "NETSTANDARD2_1"}
    if HAS_MONO:
        yield net472_project("Old", program, wrappers, **OLD_CSHARP)
        yield net472_project("Unity", program, wrappers, **OLD_CSHARP | unity)


def suite_project():
    only_modern = f"{HERE}/Tests/Declarations.cs;{HERE}/Tests/Surface.cs"
    items = item("Compile", HERE / "Tests/*.cs", Exclude=only_modern)
    items += item("EmbeddedResource", ROOT / "tests/conformance/ptx/basic_arrays.ptx")
    names = {"AssemblyName": "Tests", "RootNamespace": "Tests"}
    return net472_project(
        "Suite", "", items, AllowUnsafeBlocks=True, GenerateDocumentationFile=False, **names
    )


@pytest.fixture(scope="module", autouse=True)
def built():
    projects = [*wrapper_projects()] if DEVICES["nvrtc"]["found"] else []
    done = build(*projects, *[suite_project()] if HAS_MONO else [])
    assert done.returncode == 0, done.stdout


def assert_shapes(done):
    assert re.fullmatch((SHARED / "shapes.txt").read_text(), done.stdout), done.stdout


@needs_nvrtc
def test_every_field_is_written_and_read():
    assert_shapes(run("Shapes"))


@needs_nvrtc
def test_a_netstandard_library_runs_on_the_modern_binding():
    assert b".NETCoreApp" in (OUTPUT / "bin/Host/release/Ptxrt.Net.dll").read_bytes()
    assert_shapes(run("Host"))


@needs_nvrtc
@needs_mono
def test_a_csharp_7_program_runs_under_mono():
    assert_shapes(start(MONO, OUTPUT / "bin/Old/release/Old.exe"))


def assert_passed(done):
    assert done.returncode == 0, done.stdout
    assert "ok EveryScalarArrives" in done.stdout


@needs_mono
def test_suite_under_mono(capsys):
    done = start(MONO, SUITE)
    assert_passed(done)
    with capsys.disabled():
        print("", *re.findall("^SKIP.*", done.stdout, re.M), sep="\n")


@needs_nvrtc
@needs_mono
@pytest.mark.parametrize("program", ["Suite", "Shapes"], ids=["netstandard", "modern"])
def test_that_suite_on_dotnet_with_either_binding(program, tmp_path):
    """Its collector is precise, as .NET Framework's is. And every member must be found in both."""
    suite = shutil.copy(SUITE, tmp_path)
    shutil.copy(OUTPUT / f"bin/{program}/release/Ptxrt.Net.dll", tmp_path)
    settings = OUTPUT / "bin/Shapes/release/Shapes.runtimeconfig.json"
    assert_passed(dotnet("exec", "--runtimeconfig", settings, suite))


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder with the program and the library in its bin, and nothing else that leads to them."""
    monkeypatch.delitem(ENVIRONMENT, "LD_LIBRARY_PATH")
    monkeypatch.setitem(ENVIRONMENT, "LC_ALL", "C.UTF-8")
    folder = tmp_path / "내 C# 100%25"
    shutil.copytree(SUITE.parent, folder / "bin")
    shutil.copy(BUILD / "src/libptxrt.so", folder / "bin")
    return folder


@needs_mono
def test_mono_finds_the_library_beside_the_assembly_and_exits_with_work_queued(site):
    done = start(MONO, site / "bin/Tests.exe", "exit-with-live-handles")
    assert (done.returncode, done.stdout) == (42, "")


@needs_mono
def test_a_shadow_copy_knows_where_the_library_is(site):
    done = start(MONO, SUITE, "shadow-copy", site)
    assert done.returncode == 0, done.stdout
    assembly, library = done.stdout.splitlines()
    assert "/shadow/" in assembly
    assert library == str(site / "bin/libptxrt.so")
