"""`ptxrt compile` makes the machine code that NVIDIA's own programs make.

To try another nvJitLink, set CUDA_HOME to a folder that has it in lib and its ptxas in bin, and
select the tests with `-k "by_ptxas or ptxas_takes"`.
"""

import os
import re
import struct
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
NVCC = Path(os.environ["NVCC"])
PTXAS = Path(os.environ.get("CUDA_HOME") or NVCC.parent.parent) / "bin/ptxas"
HEADER = ".version 7.0\n.target sm_75\n.address_size 64\n"
BODY = "(.param .u64 p) { .reg .u64 a; ld.param.u64 a, [p]; st.global.u32 [a], 7; ret; }\n"
SOURCE = (HERE / "kernels/unfused.cu").read_text() + (
    'extern "C" __global__ void divides(float *a) { a[0] = a[1] / a[2] + sqrtf(a[3]); }\n'
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PTXRT_CACHE_DIR", str(tmp_path / "cache"))
    Path("k.cu").write_text(SOURCE)


def start(*words):
    return subprocess.run(words, capture_output=True, text=True)


def must(*words):
    result = start(*words)
    assert result.returncode == 0, result.stderr
    return result.stderr


def ptxrt(*words, to="ours.cubin", arch="sm_90"):
    return must(os.environ["PTXRT_COMMAND"], "compile", *words, "--arch", arch, "-o", to)


def machine_code(path="ours.cubin"):
    """Each function's instructions, which also fix the registers that it takes."""
    data = Path(path).read_bytes()
    (table,) = struct.unpack_from("<Q", data, 40)
    size, count, names = struct.unpack_from("<3H", data, 58)
    sections = [struct.unpack_from("<I20xQQ", data, table + i * size) for i in range(count)]
    code = {}
    for name, offset, length in sections:
        title = data[sections[names][1] + name :].split(b"\0", 1)[0].decode()
        if title.startswith(".text."):
            code[title.removeprefix(".text.")] = data[offset : offset + length]
    assert code
    return code


def by_nvcc(*options):
    must(NVCC, "-cubin", "-arch=sm_90", *options, "k.cu", "-o", "theirs.cubin")
    return machine_code("theirs.cubin")


def assert_as_ptxas(text, arch):
    Path("k.ptx").write_text(text)
    result = start(PTXAS, f"-arch={arch}", "k.ptx", "-o", "theirs.cubin")
    if newest := re.search(r"current version is '(.*)'", result.stderr):
        Path("old.ptx").write_text(re.sub(r"\.version \S+", f".version {newest[1]}", text))
        result = start(PTXAS, f"-arch={arch}", "old.ptx", "-o", "theirs.cubin")
    if result.returncode != 0:
        pytest.skip(f"ptxas does not take it for {arch}")
    assert "relocatable" not in ptxrt("k.ptx", arch=arch)
    assert machine_code() == machine_code("theirs.cubin")


@pytest.mark.parametrize("arch", ["sm_80", "sm_90a", "sm_120"])
@pytest.mark.parametrize(
    "path", sorted((HERE.parent / "conformance/ptx").glob("*.ptx")), ids=lambda path: path.stem
)
def test_a_module_is_assembled_as_by_ptxas(path, arch):
    assert_as_ptxas(path.read_text(), arch)


@pytest.mark.parametrize(
    "text",
    [
        ".version 1.4\n.target sm_13\n.entry k" + BODY,
        ".version 3.0\n.target sm_20\n.address_size 64\n.entry k" + BODY,
        HEADER + ".extern .global .u32 unused;\n.entry k" + BODY,
        HEADER + '.file 1 "a \\\\b,[c] -o d.cu"\n// it\'s "odd\n.entry k' + BODY,
    ],
    ids=["1.4", "3.0", "unused variable", "punctuation"],
)
def test_what_ptxas_takes_is_taken(text):
    assert_as_ptxas(text, "sm_90")


def test_what_a_linker_would_refuse_needlessly_is_linked():
    Path("a.ptx").write_text(".version 3.0\n.target sm_20\n.address_size 64\n.entry a" + BODY)
    Path("b.ptx").write_text(HEADER + ".extern .global .u32 unused;\n.visible .entry b" + BODY)
    ptxrt("a.ptx", "b.ptx")
    assert machine_code().keys() == {"a", "b"}


def test_an_unused_array_of_no_size_is_no_obstacle():
    Path("k.ptx").write_text(HEADER + ".extern .const .b8 unused[];\n.entry k" + BODY)
    assert ptxrt("k.ptx") == ""
    assert machine_code().keys() == {"k"}


def test_a_variable_that_is_used_is_never_made_up():
    body = BODY.replace("[a]", "[absent]")
    Path("k.ptx").write_text(HEADER + ".extern .global .u32 absent;\n.entry k" + body)
    result = start(os.environ["PTXRT_COMMAND"], "compile", "k.ptx", "--arch=sm_90", "-o", "k.cubin")
    assert result.returncode != 0
    assert "absent" in result.stderr


OPTIONS = [
    "--fmad=false",
    "--maxrregcount=32",
    "--use_fast_math",
    "--ftz=true",
    "--prec-div=false",
    "-Xptxas -O1",
    "--ptxas-options=-dlcm=cg,--maxntid=1024",
]


@pytest.mark.parametrize("option", OPTIONS)
def test_an_option_holds_from_source_and_in_fatbins(option):
    words = option.split()
    expected = by_nvcc(*words)
    ptxrt("k.cu")
    assert machine_code() != expected
    given = [f"--nvrtc={word}" for word in words]
    must(NVCC, "-fatbin", "-arch=compute_90", *words, "k.cu", "-o", "theirs.fatbin")
    ptxrt("k.cu", *given, to="ours.fatbin", arch="compute_90")
    for inputs in ["k.cu", *given], ["theirs.fatbin"], ["ours.fatbin"]:
        assert ptxrt(*inputs) == ""
        assert machine_code() == expected


def test_debug_code_is_assembled_as_nvcc_asks():
    must(NVCC, "-fatbin", "-arch=compute_90", "-G", "k.cu")
    ptxrt("k.fatbin")
    assert machine_code() == by_nvcc("-G")
    # NVRTC's debug PTX is not nvcc's.
    assert ptxrt("k.cu", "--nvrtc=-G", to="k.ptx") == ptxrt("k.cu", "--nvrtc=-G") == ""
    must(PTXAS, "-arch=sm_90", "-g", "-no-bb-merge", "-ret-end", "k.ptx", "-o", "theirs.cubin")
    assert machine_code() == machine_code("theirs.cubin")


@pytest.mark.parametrize("option", OPTIONS[:5])
def test_an_option_holds_through_lto(option):
    expected = by_nvcc(option)
    must(NVCC, "-fatbin", "-rdc=true", "-gencode=arch=compute_90,code=lto_90", option, "k.cu")
    assert ptxrt("k.fatbin") == ""
    assert machine_code() == expected


def test_bare_lto_ir_takes_the_callers_options():
    must(NVCC, "-ltoir", "-gencode=arch=compute_90,code=lto_90", "k.cu")
    assert ptxrt("k.ltoir", "--nvrtc=--fmad=false", "--nvrtc=--prec-div=false") == ""
    assert machine_code() == by_nvcc("--fmad=false", "--prec-div=false")


def test_a_lone_object_is_assembled_whole():
    must(NVCC, "-dc", "-arch=sm_90", "k.cu")
    ptxrt("k.o")
    assert machine_code() == by_nvcc()


@pytest.mark.parametrize("whole", [[], ["--whole"]])
@pytest.mark.parametrize("kind", [["-arch=compute_90"], ["-dlto", "-arch=sm_90"]])
def test_each_linked_file_keeps_its_own_options(kind, whole):
    Path("other.cu").write_text(re.sub(r"void (\w+)", r"void \1_fused", SOURCE))
    must(NVCC, "-dc", *kind, "other.cu")
    must(NVCC, "-dc", *kind, "--fmad=false", "k.cu")
    assert ptxrt("other.o", "k.o", *whole) == ""
    code, fused, unfused = machine_code(), by_nvcc(), by_nvcc("--fmad=false")
    for name in "halves", "floats":
        assert code[name] == unfused[name] != fused[name] == code[name + "_fused"]


def test_ptx_that_is_written_holds_what_it_can():
    options = ["--fmad=false", "--maxrregcount=32"]
    log = ptxrt("k.cu", *(f"--nvrtc={word}" for word in [*options, "-Xptxas=-O1"]), to="k.ptx")
    assert "cannot hold this, but a fatbin for compute_90 can: --opt-level=1\n" in log
    assert Path("k.ptx").read_text().count(".maxnreg 32") == 4
    must(PTXAS, "-arch=sm_90", "k.ptx", "-o", "ours.cubin")
    assert machine_code()["halves"] == by_nvcc(*options)["halves"]


def test_a_fatbin_cannot_make_the_assembler_open_files():
    Path("gone").write_text("-O1")
    must(NVCC, "-fatbin", "-arch=compute_90", "-Xptxas=--options-file=gone", "k.cu")
    Path("gone").unlink()
    assert "no effect: --options-file=gone" in ptxrt("k.fatbin")


def make_newer(path):
    """Raises the version of the LTO-IR in a file, as if a later toolkit had made it."""
    data = bytearray(Path(path).read_bytes())
    data[data.index(b"\xed\x43\x4e\x7f") + 5] = 250
    Path(path).write_bytes(data)


def test_ptx_stands_in_for_lto_ir_that_is_too_new():
    must(NVCC, "-fatbin", "-rdc=true", "-dlto", "-arch=sm_90", "--no-compress", "k.cu")
    make_newer("k.fatbin")
    ptxrt("k.fatbin")
    assert machine_code() == by_nvcc()


def test_lto_ir_that_is_too_new_names_the_versions():
    must(NVCC, "-ltoir", "-gencode=arch=compute_90,code=lto_90", "k.cu")
    make_newer("k.ltoir")
    result = start(
        os.environ["PTXRT_COMMAND"], "compile", "k.ltoir", "--arch=sm_90", "-o", "k.cubin"
    )
    assert re.search(
        r"format 1\.250\) seems to be from a newer toolkit than nvJitLink \(CUDA \d", result.stderr
    )
