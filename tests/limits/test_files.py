"""The limits on input files."""

import json
import struct
import subprocess

import pytest
from capped import launch, refuses, save, sparse, start, stored, succeeds
from inputs import (
    GIB,
    HEADER,
    MIB,
    archive,
    coff_object,
    entry,
    fatbin,
    lines,
    lz4_entry,
    module,
    zstd_entry,
)

SEVEN = module("", "mov.u32 %x, 7;").encode()
READERS = [
    "list {}",
    "run {} k --block 1",
    "compile {} --arch sm_80 -o out.cubin",
    "embed {} -o out.c",
    "bind {} --lang c -o out.h",
    "bind {} --lang c -o out.h --embed",
]


def listed(content):
    return json.loads(succeeds("list", save(content), "--json"))["images"][0]


@pytest.mark.parametrize("line", READERS)
def test_file_past_4_gib_is_not_read(line):
    name = sparse("big.ptx", 4 * GIB + 1, SEVEN)
    assert "limit of 4096 MiB" in refuses(*line.format(name).split())


@pytest.mark.parametrize("line", READERS)
def test_endless_device_is_not_read(line):
    assert "/dev/zero is a device" in refuses(*line.format("/dev/zero").split())


def test_pipe_is_read_to_its_end():
    text = SEVEN + b" " * (8 * MIB)
    assert succeeds("list", "/dev/stdin", "--names", input=text) == "k\n"


def test_endless_pipe_ends_in_an_error_when_memory_is_below_the_limit():
    with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as source:
        result = start("list", "/dev/stdin", stdin=source.stdout, memory=256 * MIB)
    assert result.returncode == 1
    assert b"memory" in result.stderr or b"limit" in result.stderr


def test_image_may_be_compressed_to_almost_nothing():
    assert stored(fatbin(zstd_entry(SEVEN, b" ", 64 * MIB))) == 7
    assert stored(fatbin(lz4_entry(SEVEN, b" ", 64 * MIB))) == 7


def test_image_past_1_gib_is_not_decompressed():
    for bomb in zstd_entry(SEVEN, b" ", GIB + 1), lz4_entry(SEVEN, b" ", GIB):
        assert "limit of 1 GiB" in refuses("list", save(fatbin(bomb)))


@pytest.mark.parametrize("flag", [0x2000, 0x8000])
def test_size_that_the_data_cannot_have_is_not_allocated(flag):
    liar = entry(b"\x28\xb5\x2f\xfd\x20\x00\x01\x00\x00", flag, GIB)
    assert "does not decompress" in refuses("list", save(fatbin(liar)), memory=256 * MIB)


def test_images_count_together_in_any_container():
    bomb = zstd_entry(SEVEN, b" ", GIB)
    one = fatbin(bomb)
    for content in fatbin(bomb, bomb), one * 2, archive([(b"a.o", coff_object(one))] * 2):
        assert "limit of 1000 times" in refuses("list", save(content))


def test_sections_cannot_share_their_bytes():
    data = fatbin(entry(SEVEN + b" " * MIB))
    assert stored(coff_object(data)) == 7
    assert "overlap" in refuses("list", save(coff_object(data, sections=60_000)))


@pytest.mark.parametrize(
    "piece",
    [
        b".version /*",
        "\ufeff///".encode("utf-16-le"),
        b".version 8.0 .target sm_80 ",
        b"// .version 8.0 .target sm_80 .entry k() { ",
        struct.pack("<18sH20xQ10xHHH", b"\x7fELF\2\1\1", 190, 64, 64, 65535, 0),
        b"\x50\xed\x55\xba",
    ],
)
def test_data_full_of_false_starts_is_searched_once(piece):
    data = piece * (8 * MIB // len(piece)) + bytes(2) + SEVEN + b"\0"
    assert stored(coff_object(b"", sections=0) + data) == 7


def test_nested_archives_are_searched_without_recursion():
    nested = inner = archive([(b"k.o", fatbin(entry(SEVEN)))])
    for _ in range(2000):
        nested = archive([(b"inner.a", nested)])
    assert stored(inner) == 7
    assert stored(nested) == 7


@pytest.mark.parametrize("statement", [b".a;", b".global .b8 a,b,c,d;"])
def test_small_file_cannot_hold_endless_statements(statement):
    bomb = fatbin(lz4_entry(HEADER.encode(), statement, 128 * MIB // len(statement)))
    assert "limit of 4194304" in refuses("list", save(bomb), memory=3 * GIB)


@pytest.mark.parametrize(
    "statement", [".entry {}() {{ ret; }}", ".global .u32 {};", ".entry f(.param .u32 {}) {{}}"]
)
def test_length_of_a_symbol(statement):
    assert stored(module(statement.format("a" * 65536))) == 0
    assert "limit of 65536" in refuses("list", save(module(statement.format("a" * 65537))))


def test_longest_symbol_can_be_named_and_missed():
    name = "a" * 65536
    words = ["run", save(module(name=name)), name, "--block", "1", "out:u32:1"]
    assert succeeds(*words) == "arg0: 0\n"
    words[2] = "b" + name[1:]
    assert "has no kernel named" in refuses(*words)


def test_count_of_parameters():
    def kernel(count):
        return HEADER + ".entry f(" + lines(count - 1, ".param .u8 p@,") + ".param .u8 last) {}"

    assert len(listed(kernel(32768))["kernels"][0]["params"]) == 32768
    assert "32768 parameters" in refuses("list", save(kernel(32769)))


def test_size_of_a_parameter():
    kernel = HEADER + ".entry f(.param .b8 p[%d]) {}"
    assert listed(kernel % MIB)["kernels"][0]["params"][0]["size"] == MIB
    assert "1048576 bytes" in refuses("list", save(kernel % (MIB + 1)))


def test_size_of_a_variable():
    assert listed(module(f".global .b8 v[{2**48}];"))["globals"][0]["size"] == 2**48
    assert "cannot allocate" in refuses(*launch(module(f".global .b8 v[{2**48}];")))
    for variable in f".b8 v[{2**48 + 1}]", f".b64 v[{2**32}][{2**32}]":
        assert "limit of 2^48" in refuses("list", save(module(f".global {variable};")))


def nested(depth, number="5"):
    return "(" * depth + number + ")" * depth


@pytest.mark.parametrize("depth", [65, 1_000_000])
def test_nesting_of_an_expression(depth):
    assert listed(module(f".global .b8 v[{nested(64)}];"))["globals"][0]["size"] == 5
    assert stored(module("", f"mov.u32 %x, {nested(64)};")) == 5
    assert stored(module("", f"mov.f32 %x, {nested(64, '1.0')};")) == 0x3F800000
    for text in [
        module(f".global .b8 v[{nested(depth)}];"),
        module(f".global .u32 v = {nested(depth)};"),
        module("", f"mov.u32 %x, {nested(depth)};"),
        module("", f"mov.f32 %x, {nested(depth, '1.0')};"),
        module("", f"mov.u32 %x, {'-~' * depth}5;"),
    ]:
        assert "limit of 64" in refuses(*launch(text))


def test_braces_of_an_initialiser_nest_freely():
    top = ".global .u32 v[1] = " + "{" * 1_000_000 + "9" + "}" * 1_000_000 + ";"
    assert stored(module(top, "ld.global.u32 %x, [v];")) == 9


def kernel_name(symbol):
    return listed(f"{HEADER}.entry {symbol}() {{}}")["kernels"][0]["name"]


def test_symbol_too_long_to_demangle_keeps_a_short_name():
    assert kernel_name("_Z1fI" + "i" * 200 + "Evv") == "f<" + ", ".join(["int"] * 200) + ">"
    assert kernel_name("_Z1fI" + "i" * 60_000 + "Evv").startswith("f<...#")


def test_symbol_that_doubles_at_each_step_keeps_a_short_name():
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    steps = "".join(f"S0_IS{digit}_S{digit}_E" for digit in digits[1:])
    assert kernel_name(f"_Z1fI1pIiiE{steps}Evv").startswith("f<...#")
