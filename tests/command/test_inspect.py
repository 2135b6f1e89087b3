"""`devices`, `list` and `cache`."""

import os
from pathlib import Path

import pytest


def kernel_named(image, name):
    (kernel,) = [k for k in image["kernels"] if k["name"] == name]
    return kernel


def test_devices_ends_with_the_cpu(ptxrt, installation):
    cpu = installation["devices"][-1]
    assert (cpu["device"], cpu["watchdog"], cpu["max_threads"]) == ("cpu", False, 1024)
    assert cpu["name"] in ptxrt("devices")


@pytest.mark.parametrize("key", ["driver", "nvrtc", "nvjitlink"])
def test_devices_gives_each_parts_path_or_remedy(ptxrt, installation, key):
    part, text = installation[key], ptxrt("devices")
    if part["found"]:
        assert part["path"] in text
        assert f"CUDA {part['version']}" in text
    else:
        assert "install" in part["problem"].lower()
        assert part["problem"].splitlines()[0] in text


def test_devices_on_a_gpu(ptxrt, installation, gpu):
    assert (gpu["device"], gpu["kind"], gpu["problem"]) == ("0", "gpu", None)
    assert f"takes PTX up to {installation['driver']['newest_ptx']}" in ptxrt("devices")


def test_json_of_ptx(ptxrt):
    (image,) = ptxrt.json("list kernels.ptx")["images"]
    assert (image["kind"], image["arch"]) == ("ptx", "sm_75")
    wa = kernel_named(image, "wa")
    assert (wa["symbol"], wa["registers"]) == ("_Z2waPiS_i", None)
    assert [(p["size"], p["type"]) for p in wa["params"]] == [(8, "int*"), (8, "int*"), (4, "int")]
    assert [p["type"] for p in kernel_named(image, "unpack")["params"]] == [None] * 3
    assert kernel_named(image, "reverse")["max_threads"] == 64
    assert {"symbol": "coef", "name": "coef", "space": "const", "size": 16} in image["globals"]
    assert ("ns::calls", "global") in [(g["name"], g["space"]) for g in image["globals"]]


def test_json_of_a_cubin(ptxrt):
    (image,) = ptxrt.json("list kernels.cubin")["images"]
    assert (image["kind"], image["arch"]) == ("cubin", "sm_80")
    assert kernel_named(image, "wa")["registers"] > 0


def test_arch_selects_images(ptxrt):
    def targets(flags):
        return sorted(
            (i["kind"], i["arch"]) for i in ptxrt.json("list kernels.obj" + flags)["images"]
        )

    assert targets("") == [("cubin", "sm_80"), ("cubin", "sm_90"), ("ptx", "sm_80")]
    assert targets(" --arch sm_90") == [("cubin", "sm_90")]
    ptxrt.fails(1, "list kernels.obj --arch sm_86", "kernels.obj", "sm_80", "sm_90", "sm_86")


def test_a_kernel_for_many_chips_has_one_line(ptxrt):
    lines = ptxrt("list kernels.obj").splitlines()
    assert lines[0] == "kernels.obj: 3 images: cubin sm_80 sm_90, ptx sm_80"
    assert sum(line.startswith("  wa(int*, int*, int)") for line in lines) == 1
    assert "  coef  __constant__, 16 bytes" in lines
    assert "symbol _Z2waPiS_i" in ptxrt("list kernels.obj --verbose")


def test_long_names_are_shortened_but_still_run(ptxrt, on_cpu):
    inner = "Policy" * 80
    Path("long.ptx").write_text(
        ".version 7.0\n.target sm_75\n.address_size 64\n"
        f".entry _Z4gemmI4TileI{len(inner)}{inner}EEvi(.param .u32 n) {{ ret; }}\n"
    )
    assert "  gemm<Tile<...> >(int)\n" in ptxrt("list long.ptx")
    assert inner in ptxrt("list long.ptx -v")
    ptxrt("run long.ptx --threads 1", ptxrt("list long.ptx --names").strip(), "1")
    ptxrt.fails(1, "run long.ptx gemm --threads 1 2.5", "...: argument 0 is a float")


def test_an_escaped_path_is_named_once(ptxrt):
    assert ptxrt.fails(1, "list 'a\x1bb.ptx'").count("a\\x1bb.ptx") == 1


def test_filter(ptxrt):
    assert ptxrt("list kernels.obj --filter SCALE --names") == "ns::scale<float>\n"
    (image,) = ptxrt.json("list kernels.ptx --filter ns::")["images"]
    assert (len(image["kernels"]), len(image["globals"])) == (1, 1)
    assert "0 kernels matching" in ptxrt("list kernels.obj --filter nothing")


@pytest.mark.parametrize("flags", ["", "--json"])
def test_bad_files_are_named_and_print_nothing(ptxrt, flags):
    whole = Path("kernels.cubin").read_bytes()
    Path("half.cubin").write_bytes(whole[: len(whole) // 2])
    Path("empty.ptx").touch()
    os.mkdir("folder")
    for name in ["half.cubin", "empty.ptx", "folder", "missing.ptx"]:
        ptxrt.fails(1, f"list {name} {flags}", name)


def test_names_in_a_file_stay_text(ptxrt):
    hostile = b'\x1b[2J"\xff\\\xc2\x9b\n'
    cubin = Path("kernels.cubin").read_bytes()
    Path("odd.cubin").write_bytes(cubin.replace(b"copy_bytes", hostile))
    assert r'\x1b[2J"\xff\\xc2\x9b\x0a' in ptxrt("list odd.cubin --verbose")
    assert ptxrt("list odd.cubin --json").isascii()
    assert any("[2J" in k["symbol"] for k in ptxrt.json("list odd.cubin")["images"][0]["kernels"])
    assert "\x1b" not in ptxrt.fails(1, "list '\x1b[2J.ptx'")


def test_cache_starts_empty(ptxrt):
    assert "cache\nentries: 0\n" in ptxrt("cache info")
    assert ptxrt("cache clear") == ""


def test_cache_fills_and_clears(ptxrt, nvrtc):
    Path("k.cu").write_text("__global__ void k() {}")
    ptxrt("run k.cu k --threads 1 --no-cache")
    assert "entries: 0\n" in ptxrt("cache info")
    ptxrt("run k.cu k --threads 1")
    assert "entries: 0\n" not in ptxrt("cache info")
    ptxrt("cache clear")
    assert "entries: 0\n" in ptxrt("cache info")


def test_a_variables_type_and_a_texture_reference_are_shown(ptxrt):
    Path("v.ptx").write_text(
        ".version 7.0\n.target sm_75\n.address_size 64\n"
        ".global .f64 gain;\n.global .texref image;\n"
    )
    assert ptxrt("list v.ptx").splitlines()[-2:] == [
        "  gain  __device__, 8 bytes of f64",
        "  image  texture or surface reference",
    ]
    variables = ptxrt.json("list v.ptx")["images"][0]["globals"]
    assert [(v["space"], v.get("dtype")) for v in variables] == [
        ("global", "f64"),
        ("texture", None),
    ]


def test_a_missing_kernel_may_be_a_template(ptxrt, nvrtc):
    template = "template <class T> __global__ void one(T *out) { *out = 1; }\n"
    for others in "", "__global__ void ones() {}\n":
        Path("t.cu").write_text(template + others)
        ptxrt.fails(1, "run t.cu one --block 1 out:i32:1", "template is named with its arguments")
    Path("t.ptx").write_text(".version 7.0\n.target sm_75\n.address_size 64\n")
    ptxrt.fails(1, "run t.ptx one --block 1", "until it is instantiated")


def test_a_pointer_to_halves_takes_any_buffer_in_a_wrapper(ptxrt):
    Path("h.ptx").write_text(
        ".version 7.0\n.target sm_75\n.address_size 64\n"
        ".entry _Z1kP6__halfPf(.param .u64 a, .param .u64 b) { ret; }\n"
    )
    wrapper = ptxrt("bind h.ptx --lang csharp -o -")
    assert "<float>" in wrapper and "Half>" not in wrapper
