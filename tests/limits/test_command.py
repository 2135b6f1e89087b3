"""The limits on the command's arguments and data files."""

import struct
import subprocess
from pathlib import Path

import pytest
from capped import refuses, save, succeeds
from inputs import HEADER, MIB, lines, module


def run(*words):
    return ["run", save(module(".global .u32 v;")), "k", "--block", "1", *words]


def npy(descr="'<u4'", shape="(1,)", data=bytes(4), header_size=0):
    header = f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}".ljust(header_size)
    return save(b"\x93NUMPY\2\0" + struct.pack("<I", len(header)) + header.encode() + data, "a.npy")


def test_dimensions_of_an_array():
    assert succeeds(*run("out:u32:1" + "x1" * 63)) == "arg0: 0\n"
    assert succeeds(*run("inout=" + npy(shape=(1,) * 64))) == "arg0: 0\n"
    assert "64 dimensions" in refuses(*run("out:u32:1" + "x1" * 64), status=2)
    assert "64 dimensions" in refuses(*run("inout=" + npy(shape=(1,) * 65)))


def test_size_of_a_numpy_header():
    assert succeeds(*run("inout=" + npy(header_size=MIB))) == "arg0: 0\n"
    assert "limit is 1048576" in refuses(*run("inout=" + npy(header_size=MIB + 1)))


@pytest.mark.parametrize("depth", [33, 100_000])
def test_nesting_of_numpy_records(depth):
    def records(depth):
        return "in=" + npy("[('a'," * depth + "'<u4'" + ")]" * depth)

    succeeds(*run(records(32)))
    assert "32" in refuses(*run(records(depth)))


def test_size_that_a_header_promises_is_not_allocated():
    assert "cut short" in refuses(*run("in=" + npy(shape=(2**40,))))


def test_array_larger_than_memory_is_refused():
    assert f"{2**52} bytes" in refuses(*run(f"out:u32:{2**50}"))
    assert "too large" in refuses(*run(f"out:u32:{2**40}x{2**40}"), status=2)


@pytest.mark.parametrize("line", ["in:u32={}", "out:u32:1 --set v={}", "out:u32:1 --expect 0={}"])
@pytest.mark.parametrize("name", ["zero.bin", "zero.npy", "zero.csv"])
def test_endless_data_is_not_read(line, name):
    Path(name).symlink_to("/dev/zero")
    assert name in refuses(*run(*line.format(name).split()))


def test_size_of_raw_data_from_a_pipe():
    Path("pipe.bin").symlink_to("/dev/stdin")
    with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as source:
        assert "limit of 256 MiB" in refuses(*run("in:u32=pipe.bin"), stdin=source.stdout)
    assert succeeds(*run("inout:u32=pipe.bin"), input=b"\7" * 8) == "arg0: 0 117901063\n"


def test_size_of_text_from_a_pipe():
    Path("pipe.txt").symlink_to("/dev/stdin")
    with subprocess.Popen(["yes", "1"], stdout=subprocess.PIPE) as source:
        assert "limit of 256 MiB" in refuses(*run("in:u32=pipe.txt"), stdin=source.stdout)
    assert succeeds(*run("inout:u32=pipe.txt"), input=b"1 2") == "arg0: 0 2\n"


@pytest.mark.parametrize("text", [f"{2**26 + 2}*0", f"{10**30}*0", f"{2**25}*0 " * 3])
def test_values_that_repeats_in_text_give(text):
    assert "limit of 256 MiB" in refuses(*run("in:u32=" + save(text, "a.txt")))


def test_length_of_a_number_in_text():
    assert succeeds(*run("inout:f32=" + save("0 1." + "0" * 1198, "a.txt"))) == "arg0: 0 1\n"
    assert "1200" in refuses(*run("in:f32=" + save("1\n1." + "0" * 1199, "a.txt")))


@pytest.mark.parametrize(
    "piece", ["1,", "1\n", "a\n", "a,", "#\n", '" ', '"a ""', "(", "(1,", "\n", " "]
)
def test_large_text_is_read_or_refused_within_the_caps(piece):
    name = save(piece * (2 * MIB) + "\n1\nend\n", "a.csv")
    assert "a.csv: line" in refuses(*run("in:c64=" + name))


def test_count_of_repeats():
    assert "1000000" in refuses(*run("out:u32:1", "--repeat", "1000001"), status=2)


def test_kernel_takes_thousands_of_arguments():
    kernel = f".entry f({lines(4000, '.param .u64 p@,')} .param .u32 last) {{ ret; }}"
    words = ["inout:u32=5"] * 4000
    printed = succeeds("run", save(HEADER + kernel), "f", "--block", "1", *words, "0")
    assert printed == lines(4000, "arg@: 5")
