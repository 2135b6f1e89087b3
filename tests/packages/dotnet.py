"""New .NET projects that take their packages from dist/ alone."""

import os
import re
import subprocess
from pathlib import Path
from xml.sax.saxutils import quoteattr

QUICK = Path(__file__).resolve().parents[2] / "tools/scripts/quick-dotnet"

# Each is syntax to a shell or to MSBuild.
AWKWARD = "내 앱 & $HOME 100% (it's)"

MIX = """#include <cuda_runtime.h>
#include <device_launch_parameters.h>
#include "step.h"
__global__ void mix(int *c, const int *a) {
    c[threadIdx.x] = a[threadIdx.x] + STEP;
}
"""
PROGRAM = """using var device = Ptxrt.Device.Open();
using var kernels = MixKernels.Load(device);
int[] c = new int[2];
kernels.Mix(2, c, new[] {3, 4});
System.Console.WriteLine(string.Join(" ", c));
"""


def write(path, text):
    """Every file is older than any output, so that no build can go by its time."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    if path.suffix not in (".cs", ".csproj"):
        os.utime(path, (1e9, 1e9))


def item(kind, include, **metadata):
    attributes = {"Include": include} | metadata
    return f"<{kind} {' '.join(f'{k}={quoteattr(v)}' for k, v in attributes.items())} />"


def project(path, *items, **properties):
    if "TargetFrameworks" not in properties:
        properties.setdefault("TargetFramework", "net$(BundledNETCoreAppTargetFrameworkVersion)")
    group = "".join(f"<{name}>{value}</{name}>" for name, value in properties.items())
    write(
        path,
        f'<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>{group}</PropertyGroup>'
        f"<ItemGroup>{''.join(items)}</ItemGroup></Project>",
    )


def messages(*arguments, succeeds):
    """Runs dotnet, and gives its errors and warnings, without the project that follows each."""
    done = subprocess.run(
        [QUICK, "dotnet", *arguments, "-nodeReuse:false", "-tl:off", "-clp:NoSummary"],
        capture_output=True,
        text=True,
    )
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    # A build prints them again in its summary.
    log = re.split(r"^Build (?:succeeded|FAILED)", done.stdout, flags=re.M)[0]
    found = re.findall(r"^.*\b(?:error|warning) \w*:.*", log, re.M)
    return [re.sub(r" \[[^[]*proj[^[]*\]$", "", line) for line in found]


def build(*arguments, succeeds=True):
    return messages("build", *arguments, succeeds=succeeds)
