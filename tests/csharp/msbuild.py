"""Builds and runs C# projects, with nothing written to the source tree and nothing downloaded."""

import os
import subprocess
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["PTXRT_BUILD"])
WORK = BUILD / "tests/csharp"
OUTPUT = WORK / "output"
STANDARD_BINDING = OUTPUT / "bin/Ptxrt/release_netstandard2.0/Ptxrt.Net.dll"
ENVIRONMENT = {"PTXRT_DEVICE": "cpu"} | os.environ
ENVIRONMENT |= {
    "DOTNET_NOLOGO": "1",
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
    "MONO_DEBUG": "no-gdb-backtrace",
    "LD_LIBRARY_PATH": os.pathsep.join(
        [f"{BUILD}/src", f"{BUILD}/tests/bench", *filter(None, [os.getenv("LD_LIBRARY_PATH")])]
    ),
}


def start(*command):
    return subprocess.run(
        command,
        cwd=BUILD / "ptx",
        env=ENVIRONMENT,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )


def dotnet(*arguments):
    return start(os.environ["PTXRT_DOTNET"], *arguments)


def build(*projects, sdk=None, configuration="Release", output=OUTPUT):
    """One MSBuild process for them all: starting it costs more than a small project does."""
    items = "".join(f"<Item Include={quoteattr(str(path))} />" for path in projects)
    task = '<MSBuild Projects="@(Item)" Targets="{0}" StopOnFirstFailure="false" />'
    targets = "".join(f'<Target Name="{t}">{task.format(t)}</Target>' for t in ("Build", "Restore"))
    output.mkdir(parents=True, exist_ok=True)
    whole = output / "all.proj"
    whole.write_text(f"<Project><ItemGroup>{items}</ItemGroup>{targets}</Project>")
    options = ["-nodeReuse:false", "-tl:off", "-m:1", "--artifacts-path", output]
    command = [ROOT / "tools/scripts/quick-dotnet", sdk or os.environ["PTXRT_DOTNET"], "build"]
    return start(*command, whole, "-c", configuration, *options)


def run(name, *arguments):
    return dotnet(OUTPUT / f"bin/{name}/release/{name}.dll", *arguments)


def project(name, program, framework="", items="", builds_kernels=False, **properties):
    """Writes a console project that uses the binding, with the strictest settings."""
    folder = WORK / "projects" / name
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "Program.cs").write_text(program)
    binding = ROOT / "bindings/csharp"
    properties = {"OutputType": "Exe", "GenerateDocumentationFile": "true"} | properties
    settings = "".join(f"<{key}>{escape(str(value))}</{key}>" for key, value in properties.items())
    shared = f"{binding}/{'Checkout' if builds_kernels else 'Common'}.props"
    if not builds_kernels:
        items += f"<ProjectReference Include={quoteattr(f'{binding}/Ptxrt/Ptxrt.csproj')} />"
    path = folder / f"{name}.csproj"
    path.write_text(f"""<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup><TargetFramework>{framework}</TargetFramework></PropertyGroup>
  <Import Project={quoteattr(shared)} />
  <PropertyGroup>{settings}</PropertyGroup>
  <ItemGroup>{items}</ItemGroup>
</Project>""")
    return path
