"""The ARG words of `run`, and how results are printed."""

from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.usefixtures("on_cpu")
KEEP = "keep --threads 1 "


@pytest.mark.parametrize(
    ("cxx", "short", "word", "printed"),
    [
        ("int", "i32", "-1", "-1"),
        ("int", "i32", "010", "10"),
        ("int", "i32", "0x7fffffff", "2147483647"),
        ("int", "i32", "i32:-2147483648", "-2147483648"),
        ("unsigned char", "u8", "255", "255"),
        ("long long", "i64", "-9223372036854775808", "-9223372036854775808"),
        ("unsigned long long", "u64", "18446744073709551615", "18446744073709551615"),
        ("float", "f32", "5", "5"),
        ("float", "f32", "0.1", "0.1"),
        ("float", "f32", "-0", "-0"),
        ("float", "f32", "-.5e-7", "-5e-08"),
        ("float", "f32", "-inf", "-inf"),
        ("float", "f32", "1.00000005960464478", "1.0000001"),
        ("double", "f64", "f64:0.30000000000000004", "0.30000000000000004"),
        ("double", "f64", "100000000000000000000000", "1e+23"),
        ("bool", "bool", "true", "1"),
    ],
)
def test_scalar(ptxrt, cxx, short, word, printed):
    assert ptxrt.run(f"'put<{cxx}>' --threads 1 out:{short}:1 {word}") == f"arg0: {printed}\n"


@pytest.mark.parametrize(
    ("cxx", "short", "word"),
    [
        ("int", "i32", "2.5"),
        ("int", "i32", "5000000000"),
        ("int", "i32", "f32:1"),
        ("int", "i32", "i64:1"),
        ("int", "i32", "in:i32=1"),
        ("unsigned char", "u8", "256"),
        ("long long", "i64", "-9223372036854775809"),
        ("unsigned long long", "u64", "18446744073709551616"),
        ("float", "f32", "1e39"),
        ("float", "f32", "1e-60"),
        ("double", "f64", "1e999"),
    ],
)
def test_scalar_that_does_not_fit_the_kernel(ptxrt, cxx, short, word):
    line = f"run kernels.ptx 'put<{cxx}>' --threads 1 out:{short}:1 {word}"
    ptxrt.fails(1, line, "kernels.ptx", "put<", "argument 1")


@pytest.mark.parametrize(
    ("word", "phrase"),
    [
        ("i8:128", "does not fit in i8"),
        ("u32:-1", "does not fit in u32"),
        ("f16:65520", "does not fit in f16"),
        ("f16:1e-9", "does not fit in f16"),
        ("i32:1.5", "not a value of type i32"),
        ("five", "not an argument"),
        ("2,5", "not an argument"),
        ("a.npy", "in=a.npy"),
        ("bytes:123", "pairs"),
        ("in:int=1", "'int' is not a type"),
        ("in:u8=1,256", "256 does not fit"),
        ("in:i32=1,,2", "commas"),
        ("in:f32=a.dat", ".npy"),
        ("a.csv", "in=a.csv"),
        ("in:f32=random", "shape"),
        ("in:f32:4", "needs values"),
        ("in:i32:2x2=1,2,3", "needs 4 values"),
        ("out:f32", "shape"),
        ("out:f32:4x", "64x64"),
        ("out:f32:4=a.npy", "--save"),
        ("out:f32:4294967296x4294967296", "too large"),
    ],
)
def test_malformed_argument(ptxrt, word, phrase):
    ptxrt.fails(2, "run kernels.ptx " + KEEP + word, phrase)


def test_struct_and_null(ptxrt):
    line = "unpack --threads 1 out:f32:3 bytes:0700000000002040 "
    assert ptxrt.run(line + "null") == "arg0: 7 2.5 -1\n"
    assert ptxrt.run(line + "in:i32=9") == "arg0: 7 2.5 9\n"


@pytest.mark.parametrize(
    ("word", "printed"),
    [
        ("out:f32:2x2", "0 0 0 0"),
        ("inout:i8=-128,127", "-128 127"),
        ("'inout:i32=1, 2, 3'", "1 2 3"),
        ("inout:u16:3=iota", "0 1 2"),
        ("inout:f64:3=2.5", "2.5 2.5 2.5"),
        ("inout:f16=0.1,65504,6e-8,nan", "0.1 65504 6e-08 nan"),
        ("inout:bf16=1.5,3.14159", "1.5 3.14"),
        ("inout:c64=1+2j,-3j,4", "1+2j 0-3j 4+0j"),
        ("inout:bool=true,0", "1 0"),
        ("inout:i32:100=iota", "0 1 2 3 4 5 6 7 ... 92 93 94 95 96 97 98 99 (100 values)"),
    ],
)
def test_buffer(ptxrt, word, printed):
    assert ptxrt.run(KEEP + word) == f"arg0: {printed}\n"


def test_f16_rounds_as_numpy_does(ptxrt):
    halves = np.arange(0, 0x7BFF, 61, dtype=np.uint16)
    low, high = (h.view(np.float16).astype(np.float64) for h in (halves, halves + 1))
    values = np.concatenate([low, -(low + high) / 2])
    ptxrt.run(KEEP + "--save 0=h.npy", "in:f16=" + ",".join(map(repr, values.tolist())))
    assert np.load("h.npy").tobytes() == values.astype(np.float16).tobytes()


def test_random_is_seeded_and_differs_between_arguments(ptxrt):
    def draw(options):
        ptxrt.run(
            f"copy_bytes --threads 1 {options} --save 0=a.npy --save 1=b.npy "
            "inout:f32:64x64=random in:f32:64x64=random 0"
        )
        return np.load("a.npy"), np.load("b.npy")

    a, b = draw("")
    assert a.shape == (64, 64)
    assert a.min() >= 0 and a.max() < 1 and abs(a.mean() - 0.5) < 0.02
    assert not np.isin(a.ravel()[:8], b.ravel()[:8]).any()
    assert (draw("")[0] == a).all()
    assert (draw("--seed 1")[0] != a).any()


def test_raw_files(ptxrt):
    np.arange(6, dtype=np.float32).tofile("a.BIN")
    assert ptxrt.run(KEEP + "inout:f32=a.BIN") == "arg0: 0 1 2 3 4 5\n"
    ptxrt.run(KEEP + "--save 0=b.raw --expect 0=a.BIN in:f32:2x3=a.BIN")
    assert Path("b.raw").read_bytes() == Path("a.BIN").read_bytes()
    ptxrt.fails(1, "run kernels.ptx " + KEEP + "in:f32:5=a.BIN", "a.BIN has 24 bytes", "20")
    ptxrt.fails(1, "run kernels.ptx " + KEEP + "in:c128=a.BIN", "whole number")


def test_numpy_file_with_a_raw_name_is_not_misread(ptxrt):
    with open("a.bin", "wb") as file:
        np.save(file, np.zeros(4, np.float32))
    ptxrt.fails(1, "run kernels.ptx " + KEEP + "in:f32=a.bin", "a.bin is a NumPy file")


def test_struct_fields_are_laid_out_as_in_c(ptxrt):
    record = np.array((-1, 0.5, 513, True), np.dtype("i1, f8, u2, ?", align=True))
    Path("copy.ptx").write_text(
        ".version 7.0\n.target sm_75\n.address_size 64\n"
        ".entry copy(.param .u64 to, .param .align 8 .b8 from[24]) {\n.reg .b64 p, v;\n"
        "ld.param.u64 p, [to];\n"
        + "".join(f"ld.param.u64 v, [from+{i}]; st.u64 [p+{i}], v;\n" for i in (0, 8, 16))
        + "ret;\n}\n"
    )
    line = "run copy.ptx copy --threads 1 --save 0=a.bin out:u8:24 struct:i8:-1,f64:0.5"
    ptxrt(line + ",u16:513,bool:true")
    assert np.fromfile("a.bin", record.dtype).tolist() == [record.tolist()]
    ptxrt.fails(1, line, "16 bytes", "24")


def test_an_endless_raw_input_is_refused(ptxrt, posix):
    Path("z.bin").symlink_to("/dev/zero")
    ptxrt.fails(1, "run kernels.ptx " + KEEP + "in:u8=z.bin", "z.bin", "256 MiB")
    ptxrt.fails(1, "run kernels.ptx " + KEEP + "in:u8:4=z.bin", "z.bin has at least", "needs 4")
