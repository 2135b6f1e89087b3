"""What the command knows, assumes and refuses about the types of arguments and variables."""

from pathlib import Path

import numpy as np
import pytest

MODULE = """
.version 8.0
.target sm_75
.address_size 64
.global .f32 gain;
.global .u32 count;
.global .u32 _ZN2ns5callsE;
.global .align 4 .b8 table[8];
.global .align 2 .b8 half[2];
.global .align 1 .b8 odd[3];
.entry idle() { ret; }
.entry put(.param .u64 out, .param .b16 x) {
    .reg .b16 %h;
    .reg .b64 %p;
    ld.param.u64 %p, [out];
    ld.param.b16 %h, [x];
    st.b16 [%p], %h;
    ret;
}
.entry _Z6floats6float2(.param .align 8 .b8 x[8]) { ret; }
.entry _Z4ints4int2(.param .align 8 .b8 x[8]) { ret; }
.entry _Z4wide6float4(.param .align 16 .b8 x[16]) { ret; }
.entry _Z7vectorsP6float2(.param .u64 x) { ret; }
.entry _Z7doublesP7double2(.param .u64 x) { ret; }
.entry _Z5realsPd(.param .u64 x) { ret; }
.entry _Z7lettersPc(.param .u64 x) { ret; }
.entry _Z5codesPj(.param .u64 x) { ret; }
"""
RUN = "run types.ptx --block 1 "
IDLE = RUN + "idle "


@pytest.fixture(autouse=True)
def module(folder):
    Path("types.ptx").write_text(MODULE)


def test_a_16_bit_parameter_of_no_type(ptxrt):
    ptxrt.fails(1, RUN + "put out:f16:1 42.0", "f16:42.0 or bf16:42.0")
    result = ptxrt.result(RUN + "put out:i16:1 42")
    assert result.stdout == "arg0: 42\n"
    assert "as an integer" in result.stderr
    assert "f16:42 or bf16:42" in result.stderr
    for kind in ["f16", "bf16", "i16"]:
        result = ptxrt.result(RUN + f"put out:{kind}:1 {kind}:42")
        assert (result.stdout, result.stderr) == ("arg0: 42\n", "")


@pytest.mark.parametrize(
    ("words", "fits"),
    [
        ("floats c64:1+2j", True),
        ("floats struct:f32:1,f32:2", True),
        ("floats bytes:0000000000000000", True),
        ("ints struct:i32:1,u32:2", True),
        ("ints c64:1+2j", False),
        ("ints struct:f32:1,f32:2", False),
        ("ints struct:i32:1,f32:2", False),
        ("floats struct:i32:1,f32:2", False),
        ("wide c128:1+2j", False),
    ],
)
def test_vectors_by_value(ptxrt, words, fits):
    if fits:
        ptxrt(RUN + words)
    else:
        ptxrt.fails(1, RUN + words, "argument 0 is made of")


def test_strings_and_times_are_no_numbers(ptxrt):
    np.save("s.npy", np.array([b"1.5", b"2.50"]))
    np.save("u.npy", np.array(["1"]))
    np.save("t.npy", np.zeros(1, "M8[s]"))
    for name, what in [("s.npy", "strings"), ("u.npy", "strings"), ("t.npy", "times")]:
        ptxrt.fails(1, RUN + f"vectors in={name}", name, what, "f32")
        ptxrt(RUN + f"letters in={name}")
    ptxrt(RUN + "codes in=u.npy")
    ptxrt.fails(1, RUN + "codes in=s.npy", "strings")
    ptxrt.fails(1, IDLE + "--set gain=u.npy", "strings", "f32")


def test_text_takes_the_type_of_a_vectors_numbers(ptxrt):
    Path("a.csv").write_text("x,y\n1.5,2\n")
    assert ptxrt(RUN + "vectors inout=a.csv") == "arg0: 1.5 2\n"


@pytest.mark.parametrize("text", ["   (1.5,-1.0)   ( 2.0, 3.0 )\n", "z\n1.5-1j\n2+3j\n"])
def test_complex_text_fills_pairs(ptxrt, text):
    Path("a.txt").write_text(text)
    for kernel in "vectors", "doubles":
        assert ptxrt(RUN + f"{kernel} inout=a.txt") == "arg0: 1.5-1j 2+3j\n"
    ptxrt.fails(1, RUN + "reals inout=a.txt", "complex")
    ptxrt.fails(1, RUN + "doubles inout:f64=a.txt", "complex")


@pytest.mark.parametrize(
    ("status", "words", "remedy"),
    [
        (2, "--set half=1.5", "--set half:f16=1.5"),
        (2, "--set table=1,2,3,4", "--set table:f16=1,2,3,4"),
        (2, "--set odd=1,2", "--set odd:u8=1,2"),
        (2, "--get half", "--get half:f16"),
        (1, "--set half=a.csv", "half:f16=a.csv"),
    ],
)
def test_the_type_that_is_suggested_fits_the_variable(ptxrt, status, words, remedy):
    Path("a.csv").write_text("1.5\n")
    ptxrt.fails(status, IDLE + words, remedy)
    ptxrt(IDLE + (remedy if remedy.startswith("--") else "--set " + remedy))


@pytest.mark.parametrize(
    "words",
    [
        "--set gain:i32=2",
        "--set gain=i.npy",
        "--set gain:i32=a.csv",
        "--get gain:i32",
        "--get count:f32",
        "--set table:f64=1",
    ],
)
def test_a_variable_refuses_another_type(ptxrt, words):
    np.save("i.npy", np.int32([2]))
    Path("a.csv").write_text("2\n")
    ptxrt.fails(1, IDLE + words, "types.ptx", "cannot hold")


@pytest.mark.parametrize(
    ("words", "printed"),
    [
        ("--set gain=2 --get gain", "gain: 2"),
        ("--set gain=-inf --get gain", "gain: -inf"),
        ("--set gain=a.csv --get gain", "gain: -3"),
        ("--set gain:f32=2 --get gain:u8", "gain: 0 0 0 64"),
        ("--set count=7 --get count", "count: 7"),
        ("--set count=-7 --get count:i32", "count: -7"),
        ("--set count=a.csv --get count:i32", "count: -3"),
        ("--set count=0xffffffff --get count:u32", "count: 4294967295"),
        ("--set calls=5 --get ns::calls", "ns::calls: 5"),
    ],
)
def test_a_variable_tells_its_type(ptxrt, words, printed):
    Path("a.csv").write_text("-3\n")
    assert ptxrt(IDLE + words) == printed + "\n"


def test_what_a_variable_does_not_tell_is_not_guessed(ptxrt):
    Path("a.csv").write_text("1,2\n")
    ptxrt.fails(2, IDLE + "--set table=1,2", "--set table:f32=1,2")
    ptxrt.fails(1, IDLE + "--set table=a.csv", "table:f32=a.csv")
    ptxrt.fails(2, IDLE + "--get table", "--get table:f32")
    ptxrt.fails(2, IDLE + "--set count=2.5", "2.5")
    ptxrt.fails(1, IDLE + "--set count=-1 --get count", "-1 with --get count:i32", "4294967295")
