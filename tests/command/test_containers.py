"""The ways in which files hold device code, and kernels of one symbol in several of its units."""

import struct
import sys
import zlib
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(TESTS / "limits"))

from inputs import archive, coff_object, entry, fatbin, module  # noqa: E402

LTOIR = b"\xed\x43\x4e\x7f" + bytes(60)
TILEIR = b"\x7fTileIR\0" + bytes(56)


def fixture(name):
    return (TESTS / f"image/cuda13.5/{name}.fatbin").read_bytes()


def ptx(value, name="k", linkage=".visible"):
    return module("", f"mov.u32 %x, {value};", name).replace(".visible", linkage).encode()


OWN = fatbin(entry(ptx(3)))


def save(content):
    Path("in.bin").write_bytes(content)


def stored(ptxrt, name="k"):
    return int(ptxrt("run in.bin --block 1", name, "out:i32:1").removeprefix("arg0:"))


def images(ptxrt):
    return [(image["kind"], image["arch"]) for image in ptxrt.json("list in.bin")["images"]]


def names(ptxrt):
    return ptxrt("list in.bin --names").splitlines()


def elf_with(data, device_code=b"", kind=1):
    """A host binary whose .rodata is `data`."""
    strings = b"\0.rodata\0.nv_fatbin\0"
    start = 64 * 5 + len(strings)
    sections = [
        (0, 0, 0, 0, 0),
        (0, 3, 0, 64 * 5, len(strings)),
        (1, 1, 2, start, len(data)),
        (9, 1, 2, start + len(data), len(device_code)),
    ]
    header = struct.pack("<16sHH20xQ10xHHH", b"\x7fELF\2\1\1", kind, 62, 64, 64, 4, 1)
    table = b"".join(struct.pack("<IIQ8xQQ24x", *section) for section in sections)
    return header + table + strings + data + device_code


def coff_with(data, device_code=b""):
    sections = struct.pack("<8s8xII12xI", b".rdata", len(data), 100, 0x40)
    sections += struct.pack("<8s8xII16x", b".nv_fatb", len(device_code), 100 + len(data))
    return struct.pack("<HH16x", 0x8664, 2) + sections + data + device_code


HOSTS = {
    "object": elf_with,
    "program": lambda *parts: elf_with(*parts, kind=3),
    "coff": coff_with,
    "archive": lambda *parts: archive([(b"odd.o", elf_with(*parts))]),
}


@pytest.mark.parametrize(("content", "kind"), [(LTOIR, "ltoir"), (TILEIR, "tileir")])
def test_an_image_with_no_target(ptxrt, content, kind):
    save(content)
    assert ptxrt("list in.bin -v").startswith(f"in.bin: 1 image: {kind}\n")
    assert (images(ptxrt), names(ptxrt)) == ([(kind, None)], [])
    ptxrt.fails(1, "list in.bin --arch sm_80", "no stated target")
    ptxrt.fails(1, "bind in.bin --lang c -o -", "lists no kernels")


def test_concatenated_entries(ptxrt):
    save(fixture("concat_debug"))
    assert sorted(images(ptxrt)) == [
        *[("cubin", arch) for arch in ("sm_100", "sm_103f", "sm_120a")],
        *[("ptx", arch) for arch in ("sm_100", "sm_120a")],
    ]
    assert names(ptxrt) == ["k"]
    save(fixture("concat_lz4"))
    assert (len(images(ptxrt)), stored(ptxrt)) == (4, 7)


@pytest.mark.parametrize(
    ("offset", "phrase"), [(16 + 64, "cut short"), (16 + 72 + 6, "outside its concatenated entry")]
)
def test_damaged_concatenated_entry(ptxrt, offset, phrase):
    content = bytearray(fixture("concat_lz4"))
    content[offset] = 99
    save(content)
    ptxrt.fails(1, "list in.bin", "damaged", phrase)


def test_relocatable_ptx_is_linked_where_the_machine_code_does_not_fit(ptxrt):
    save(fixture("relocatable"))
    assert stored(ptxrt) == 3


def test_relocatable_ptx_compiles_for_a_later_chip(ptxrt, nvjitlink):
    save(fixture("relocatable"))
    ptxrt("compile in.bin --arch sm_90 -o out.cubin")
    assert ptxrt("list out.cubin --names") == "k\n"


def test_relocatable_ptx_gives_way_to_the_objects_that_it_copies(ptxrt):
    separate = coff_object(fatbin(entry(ptx(5)))).replace(b".nv_fatb", b"__nv_rel")
    linked = coff_object(fatbin(entry(ptx(5), kind=0x40)))
    save(archive([(b"link.obj", linked), (b"k.obj", separate)]))
    assert (images(ptxrt), stored(ptxrt)) == ([("ptx", "sm_80")], 5)


def test_tile_ir_is_listed_and_never_loaded(ptxrt):
    save(fixture("tile"))
    assert images(ptxrt) == [("tileir", "sm_90")]
    assert "Tile IR" in ptxrt("list in.bin")
    ptxrt.fails(1, "run in.bin k --block 1", "Tile IR")
    save(fatbin(fixture("tile")[16:], entry(ptx(4))))
    assert stored(ptxrt) == 4


def test_an_unknown_entry_is_named(ptxrt):
    save(fatbin(entry(b"later", kind=0x400)))
    ptxrt.fails(1, "list in.bin", "kind 0x400")
    save(fatbin(entry(b"later", kind=0x400), entry(ptx(4))))
    assert stored(ptxrt) == 4


def test_zlib_is_named_and_hides_nothing(ptxrt):
    old = entry(zlib.compress(ptx(1)), flags=0x1000, unpacked=len(ptx(1)), arch=20)
    save(fatbin(old))
    for line in "list in.bin", "run in.bin k --block 1":
        ptxrt.fails(1, line, "sm_20 PTX", "compressed with zlib")
    save(fatbin(old, entry(ptx(2))))
    result = ptxrt.result("list in.bin --names")
    assert (result.returncode, result.stdout) == (0, "k\n") and "zlib" in result.stderr
    assert "zlib" in ptxrt.json("list in.bin")["images"][0]["problem"]
    assert "in_kernels_k(" in ptxrt("bind in.bin --lang c -o -")
    assert stored(ptxrt) == 2


def test_a_damaged_image_fails_the_listing_but_hides_nothing(ptxrt):
    save(fatbin(entry(b"garbage", kind=2), entry(ptx(2))))
    result = ptxrt.result("list in.bin --names")
    assert (result.returncode, result.stdout) == (1, "k\n")
    assert "sm_80 cubin" in result.stderr


@pytest.mark.parametrize("host", HOSTS)
def test_code_among_a_hosts_data(ptxrt, host):
    cubin = Path("kernels.cubin").read_bytes()
    data = b"\0".join([b"usage", ptx(1, "a"), cubin, fatbin(entry(ptx(2, "b"))), ptx(1, "a"), b""])
    for device_code in b"", fatbin(entry(ptx(3, "c"))):
        save(HOSTS[host](data, device_code))
        assert images(ptxrt)[-3:] == [("ptx", "sm_80"), ("cubin", "sm_80"), ("ptx", "sm_80")]
        assert "wa" in names(ptxrt)
        assert (stored(ptxrt, "a"), stored(ptxrt, "b")) == (1, 2)
    assert stored(ptxrt, "c") == 3


def test_ltoir_among_the_data_does_not_stop_nvccs_own_code(ptxrt):
    save(elf_with(fatbin(entry(LTOIR, kind=8)), fatbin(entry(ptx(3))), kind=3))
    assert (images(ptxrt), stored(ptxrt)) == ([("ptx", "sm_80")], 3)


def test_ptx_among_the_data_does_not_stop_nvccs_own_code(ptxrt, on_cpu):
    save(elf_with(module("", "call _optix_get_launch_index_x, ();", "ray").encode() + b"\0", OWN))
    assert ptxrt("run in.bin k --eager --block 1 out:i32:1") == "arg0: 3\n"
    ptxrt.fails(1, "run in.bin ray --block 1 out:i32:1", "OptiX")


def test_only_nvccs_own_code_is_compiled(ptxrt, nvjitlink):
    save(elf_with(ptx(1) + b"\0" + ptx(2, "b") + b"\0", OWN))
    result = ptxrt.result("compile in.bin --arch sm_90 -o out.cubin")
    assert result.returncode == 0 and "among its data" in result.stderr
    assert ptxrt("list out.cubin --names") == "k\n"


def test_two_modules_variables_are_not_compiled_into_one(ptxrt, nvjitlink):
    one, two = (ptx(1, name) + b".visible .global .u32 g;\n\0" for name in "ab")
    save(elf_with(one + two))
    ptxrt.fails(1, "compile in.bin --arch sm_90 -o out.cubin", "g is defined twice")


def test_strings_with_no_nul_between(ptxrt):
    save(elf_with(b"src/main.rs" + ptx(1, "a") + ptx(2, "b") + b"cannot open {}: \xff\1"))
    assert (stored(ptxrt, "a"), stored(ptxrt, "b")) == (1, 2)


def test_embedded_ptx_in_utf_16(ptxrt):
    wide = ("\ufeff// é 一\r\n" + ptx(1, "a").decode()).encode("utf-16-le")
    save(elf_with(b"\0" + wide + b"\0" + ptx(2, "b") + b"\0"))
    assert (stored(ptxrt, "a"), stored(ptxrt, "b")) == (1, 2)


def test_binaries_straight_after_a_string(ptxrt):
    cubin = Path("kernels.cubin").read_bytes()
    save(elf_with(ptx(1, "a") + cubin + ptx(2, "b") + fatbin(entry(ptx(3, "c")))))
    assert [kind for kind, _ in images(ptxrt)] == ["ptx", "cubin", "ptx", "ptx"]


def test_embedded_ptx_keeps_its_line_numbers(ptxrt, on_cpu):
    text = "// Généré\r\n//\r\n".encode() + module("", "trap;").replace("\n", "\r\n").encode()
    save(elf_with(b"\0" + text + b"\0"))
    line = text.splitlines().index(b"trap;") + 1
    assert f"line {line}" in ptxrt.result("run in.bin k --block 1 out:i32:1").stderr


@pytest.mark.parametrize(
    "text",
    [
        b"expected .version and .target",
        b".version %d.%d\n.target sm_%d\n.entry k() { ret; }",
        b".version 8.0\n.target sm_80\n.address_size 64\n",
        b".version 8.0\n.target sm_80\n.entry k(",
        b".version 8.0\n.target sm_80\n.entry %s() { ret; }",
        b".version 8.0\n.target sm_80\n.entry k() { .reg .b32 %%r<%d>; ret; }",
        b"\x7fELF\2\1\1" + bytes(11) + b"\xbe" + bytes(64),
    ],
)
def test_what_only_looks_like_code_is_not_found(ptxrt, text):
    save(elf_with(b"\0" + text + b"\0"))
    ptxrt.fails(1, "list in.bin", "no device code")


TOGETHER = {
    "fatbins": lambda one, two: one + two,
    "library": lambda one, two: elf_with(b"", one + two, kind=3),
    "archive": lambda one, two: archive(
        [(b"1.obj", coff_object(one)), (b"2.o", elf_with(b"", two))]
    ),
}


@pytest.mark.parametrize("form", TOGETHER)
def test_static_kernels_of_one_name(ptxrt, form):
    save(TOGETHER[form](fixture("static1"), fixture("static2")))
    assert names(ptxrt) == ["both", "fill<int>", "init#1", "init#2"]
    assert "4 kernels" in ptxrt("list in.bin --arch sm_90")
    for name in "init", "init(int*)", "_Z4initPi":
        ptxrt.fails(1, f"run in.bin '{name}' --block 1 out:i32:1", "ambiguous", f"{name}#2")
    assert [stored(ptxrt, name) for name in names(ptxrt)] == [9, 8, 1, 2]
    assert stored(ptxrt, "_Z4initPi#2") == 2
    ptxrt.fails(1, "run in.bin init#3 --block 1 out:i32:1", "no source file with that number")


def test_static_kernels_in_machine_code_are_ambiguous(stand_in):
    save(fixture("static1") + fixture("static2"))
    stand_in.fails(1, "run in.bin init --device 0 --block 1 out:i32:1", "ambiguous")


def test_static_kernels_that_were_linked_together(ptxrt, stand_in, nvjitlink):
    save(fatbin(entry(ptx(1, linkage=""))) + fatbin(entry(ptx(2, linkage=""))))
    ptxrt("compile in.bin --arch sm_90 -o out.cubin")
    assert "2 kernels" in ptxrt("list out.cubin")
    assert "out_kernels_k(" in ptxrt("bind out.cubin --lang c -o -")
    for name in "k", "k#1":
        stand_in.fails(1, f"run out.cubin {name} --device 0 --block 1 out:i32:1", "ambiguous")


def test_each_static_kernel_has_its_own_wrapper(ptxrt):
    save(fixture("static1") + fixture("static2"))
    header = ptxrt("bind in.bin --lang c -o -")
    for part in "in_kernels_init_1(", "in_kernels_init_2(", '"_Z4initPi#2"', '"_Z4bothPi"':
        assert part in header


@pytest.mark.parametrize(
    ("symbol", "first", "second"),
    [
        ("_Z1kPi", ".visible", ""),
        ("_Z1kPi", "", ".visible"),
        ("_ZL1kPi", ".visible", ".visible"),
        ("_ZN2nsL1kEPi", ".visible", ".visible"),
        ("_ZN12_GLOBAL__N_11kEPi", ".visible", ".visible"),
        ("k", ".visible", ".visible"),
    ],
)
def test_other_kernels_that_share_a_symbol(ptxrt, symbol, first, second):
    save(fatbin(entry(ptx(1, symbol, first))) + fatbin(entry(ptx(2, symbol, second))))
    for name in "k", symbol:
        ptxrt.fails(1, f"run in.bin {name} --block 1 out:i32:1", "ambiguous")
    assert [stored(ptxrt, name) for name in names(ptxrt)] == [1, 2]


def test_embedded_modules_each_have_their_own_kernels(ptxrt):
    save(elf_with(ptx(1, "_Z1kPi") + b"\0" + ptx(2, "_Z1kPi") + b"\0"))
    ptxrt.fails(1, "run in.bin k --block 1 out:i32:1", "ambiguous")
    assert [stored(ptxrt, name) for name in names(ptxrt)] == [1, 2]


def test_builds_of_one_source_for_several_chips_are_one_kernel(ptxrt):
    save(fatbin(entry(ptx(6).replace(b"sm_80", b"sm_75"), arch=75)) + fatbin(entry(ptx(6))))
    assert (names(ptxrt), stored(ptxrt)) == (["k"], 6)


def test_long_has_four_bytes_in_a_fatbin_from_windows(ptxrt, on_cpu):
    linux = entry(ptx(1, "_Z1kPl"))
    save(fatbin(linux[:40] + b"\x41" + linux[41:]))
    assert stored(ptxrt) == 1
    ptxrt.fails(1, "run in.bin k --block 1 out:i64:1", "long*")
