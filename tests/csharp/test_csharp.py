"""The C# binding: its own suite, the samples, the manual's code and generated wrappers."""

import filecmp
import json
import os
import re
import shutil
import struct
import subprocess

import header
import numpy as np
import pytest
from check_csharp import mismatches
from msbuild import BUILD, ENVIRONMENT, OUTPUT, ROOT, STANDARD_BINDING, build, dotnet, project, run

PAGES = {"Manual": ROOT / "docs/csharp.md", "Readme": ROOT / "README.md"}
PAGES["KernelsPage"] = ROOT / "docs/csharp-kernels.md"
SURFACE = (ROOT / "tests/csharp/surface.txt").read_text().splitlines()
# Kernels in C# need .NET 8.
IN_KERNELS = r"ForBody|\bGpu\b|Index3|(Kernel\w*|Launches)Attribute|KernelLauncher|Buffer.*Item\b"
HEADER = (ROOT / "include/ptxrt.h").read_text()


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page].read_text(), re.S)


def bind(into, module, *options):
    output = into.with_name(f"{module.stem}.cs")
    command = [BUILD / "tools/ptxrt/ptxrt", "bind", module, "--lang", "csharp", "-o", output]
    subprocess.run([*command, *options], check=True)


@pytest.fixture(scope="module", autouse=True)
def built():
    # The manual opens with a whole program, and then starts another.
    opening, *rest = blocks("Manual", "csharp")
    using, _, rest = "".join(rest).partition("\n")
    manual = project("Manual", f"{using}\nOpening();\nvoid Opening() {{\n{opening}}}\n{rest}")
    readme = project("Readme", "".join(blocks("Readme", "csharp")))
    manual.with_name("mix.cu").write_text("".join(blocks("Manual", "cuda")))
    bind(manual, manual.with_name("mix.cu"), "--embed")
    bind(manual, BUILD / "ptx/add.ptx")
    readme.with_name("add.cu").write_text("".join(blocks("Readme", "cuda")))
    bind(readme, readme.with_name("add.cu"), "--embed")
    wrappers = project("Wrappers", (ROOT / "tests/csharp/UseWrappers.cs").read_text())
    bind(wrappers, BUILD / "ptx/add.ptx")
    # The CPU device refuses one of this module's kernels, so it loads only if none is compiled.
    bind(wrappers, BUILD / "ptx/bindings.ptx", "--embed")
    bind(wrappers, BUILD / "ptx/clashes.ptx", "--embed")
    for module in (ROOT / "tests/conformance/ptx").glob("*.ptx"):
        bind(wrappers, module)
    checked_in = [*ROOT.glob("samples/csharp/*/*.csproj"), *ROOT.glob("tests/csharp/*/*.csproj")]
    checked_in += ROOT.glob("tests/bench/*/*.csproj")
    checked_in.append(
        project("KernelsPage", "".join(blocks("KernelsPage", "csharp")), builds_kernels=True)
    )
    binding = ROOT / "bindings/csharp/Ptxrt/Ptxrt.csproj"
    done = build(binding, manual, readme, wrappers, *checked_in)
    assert done.returncode == 0, done.stdout


def output_of(name, *arguments):
    done = run(name, *arguments)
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


def test_a_struct_has_its_size_where_its_fields_are_hidden():
    assert "  given:  Narrow, 10 bytes" in output_of("Tests", "ahead-of-time")


def test_public_surface_is_as_recorded():
    done = run("Tests", "surface", OUTPUT / "bin/Tests/release/Ptxrt.Net.dll")
    assert done.returncode == 0, done.stdout
    (BUILD / "tests/csharp/surface.txt").write_text(done.stdout)
    present = done.stdout.splitlines()
    assert [line for line in SURFACE if line not in present] == [], "released, so it must stay"
    assert present == SURFACE, f"to record additions, copy {BUILD}/tests/csharp/surface.txt"


def test_netstandard_has_that_surface_but_for_types_that_it_lacks():
    """So a library that is compiled against it finds each member on .NET 8 as well."""
    wanted = [
        line.replace("struct of 16", "struct")
        for line in SURFACE
        if not re.search(r"Span<|\bMemory<|\bHalf\b", line) and not re.search(IN_KERNELS, line)
    ]
    assert output_of("Tests", "surface", STANDARD_BINDING) == wanted


def test_frozen_client():
    done = run("Frozen", ROOT / "tests/csharp/Frozen/pricer.ptx")
    assert done.returncode == 0, done.stdout
    assert done.stdout.splitlines()[-1] == "the frozen client passed"


def test_frozen_client_of_1_1():
    assert output_of("Frozen-1.1") == ["the frozen client passed"]


def test_kernels_with_a_later_description_are_refused(tmp_path):
    copy = shutil.copytree(OUTPUT / "bin/Frozen-1.1/release", tmp_path / "copy")
    library = copy / "Released.dll"
    library.write_bytes(library.read_bytes().replace(b'"version": 1,', b'"version":99,'))
    output = dotnet(copy / "Frozen-1.1.dll").stdout
    assert "A later Ptxrt compiled the kernels of Released" in output
    assert re.search("version 99, .* Update the Ptxrt package", output)


@pytest.mark.parametrize("version", ["0.9.0", "2.0.0"])
def test_a_native_library_of_another_major_version_is_refused(version, tmp_path, monkeypatch):
    source = tmp_path / "other.c"
    source.write_text(f'const char *ptxrt_version(void) {{ return "{version}"; }}')
    compiler = os.environ["PTXRT_CC"]
    subprocess.run(
        [compiler, "-shared", "-fPIC", source, "-o", tmp_path / "libptxrt.so"], check=True
    )
    monkeypatch.setitem(ENVIRONMENT, "LD_LIBRARY_PATH", str(tmp_path))
    assert f"but version {version} was loaded" in run("Readme").stdout


def test_a_checkout_gives_its_projects_the_library_as_last_built():
    copy = OUTPUT / "bin/Frozen-1.1/release/libptxrt.so"
    assert filecmp.cmp(copy, BUILD / "src/libptxrt.so", shallow=False)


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


def test_tour_with_kernels_in_csharp():
    assert output_of("TourInCSharp") == output_of("Tour")[2:-1]


def test_nbody_sample():
    speed, check = output_of("NBody")
    assert re.fullmatch(r"512 bodies, 10 steps: the mean speed is 0\.0[1-9]\d", speed)
    assert check == "the host gets the same bits"


def bitmap(pixels):
    height, width, channels = pixels.shape
    rows = np.pad(pixels.reshape(height, -1), [(0, 0), (0, -width * channels % 4)]).tobytes()
    info = struct.pack("<3i2H6i", 40, width, height, 1, 8 * channels, *[0] * 6)
    return b"BM" + struct.pack("<3i", 54 + len(rows), 0, 54) + info + rows


@pytest.mark.parametrize("channels", [3, 4])
def test_sharpen_sample(tmp_path, channels):
    pixels = np.random.default_rng(1).integers(60, 200, (21, 45, channels), np.uint8)
    (tmp_path / "in.bmp").write_bytes(bitmap(pixels))
    lines = output_of("Sharpen", tmp_path / "in.bmp", tmp_path / "out.bmp")
    assert lines == ["sharpened 45 x 21 pixels"]

    weights = np.exp(-(np.arange(-4, 5) ** 2) / 4.5)
    weights /= weights.sum()
    edged = np.pad(pixels[..., :3], [(4, 4), (4, 4), (0, 0)], "edge")
    windows = np.lib.stride_tricks.sliding_window_view(edged, (9, 9), (0, 1))
    difference = pixels[..., :3] - windows @ weights @ weights
    pixels[..., :3] = np.clip(
        np.rint(pixels[..., :3] + 1.2 * difference * (abs(difference) >= 2)), 0, 255
    )
    wanted = np.frombuffer(bitmap(pixels), np.uint8)
    # Floats may round the other way where doubles come near a half.
    assert np.count_nonzero(np.fromfile(tmp_path / "out.bmp", np.uint8) != wanted) <= 2


def test_sharpen_sample_refuses_half_a_picture(tmp_path):
    (tmp_path / "in.bmp").write_bytes(bitmap(np.zeros((8, 8, 3), np.uint8))[:100])
    done = run("Sharpen", tmp_path / "in.bmp", tmp_path / "out.bmp")
    assert (done.returncode, done.stdout) == (1, "The BMP file is damaged or cut short.\n")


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
        "kernels.Add(1, ints, ints, new float[1], 1);",
        "kernels.Add(1, null, ints, new int[1], 1);",
    ]
    wrong = project("Wrong", "\n".join(lines))
    bind(wrong, BUILD / "ptx/add.ptx")
    refused = re.findall(r"Program\.cs\((\d+),\d+\): error", build(wrong).stdout)
    assert set(refused) == {"4", "5", "6", "7"}


@pytest.fixture(scope="module")
def declarations():
    return json.loads("".join(output_of("Tests", "declarations")))


def test_the_declarations_agree_with_the_header(declarations):
    assert mismatches(header.read(HEADER), declarations) == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("uint32_t pattern_size", "uint64_t pattern_size", "fill: patternSize is Int32"),
        ("uint64_t ptxrt_blob_size", "uint32_t ptxrt_blob_size", "size: result is UInt64"),
        ("double *out_ms", "int64_t *out_ms", "ms is out Double"),
        ("int32_t priority", "int32_t *priority", "priority is Int32"),
        ("int64_t *out_value", "int64_t out_value", "value is out Int64"),
        ("ptxrt_device **out_device", "ptxrt_device *out_device", "device is out IntPtr"),
        ("const ptxrt_region *to", "ptxrt_region *to", "to is in RegionRecord"),
        ("_begin(ptxrt_stream", "_begin(ptxrt_event", "stream is DeviceStream"),
        ("t width, uint64_t height", "t height, uint64_t width", "width where C has height"),
        ("_clear(ptxrt_error **error", "_clear(void", "clear: C has no error"),
        ("ptxrt_cache_clear", "ptxrt_cache_empty", "C# lacks ptxrt_cache_empty"),
        ("ptxrt_cache_clear", "ptxrt_cache_empty", "C has no ptxrt_cache_clear"),
        ("uint32_t shared;", "uint64_t shared;", "LaunchRecord: Shared is Int32"),
        ("uint32_t shared;", "uint64_t shared;", "Threads is at 48, not 56"),
        ("width, height, depth;", "height, width, depth;", "Width where C has height"),
        ("strides[4]", "strides[5]", "Box0 where C has strides4"),
        ("} ptxrt_region;", "uint32_t more; } ptxrt_region;", "RegionRecord: C# lacks more"),
        ("} ptxrt_region;", "uint32_t more; } ptxrt_region;", "has 72 bytes, not 80"),
        ("PTXRT_F32 = 11", "PTXRT_F32 = 12", "ElementType.F32 is 11"),
        ("MAP_SIZE = 128", "MAP_SIZE = 256", "sizeof(TensorMap) is 128"),
        ("PTXRT_LOAD_WHOLE", "PTXRT_LOAD_ALL", "C# lacks PTXRT_LOAD_ALL, as LoadFlags.All"),
        ("PTXRT_LOAD_WHOLE", "PTXRT_LOAD_ALL", "C has no LoadFlags.Whole"),
    ],
)
def test_a_header_that_differs_is_noticed(declarations, old, new, message):
    assert message in "\n".join(mismatches(header.read(HEADER.replace(old, new)), declarations))
