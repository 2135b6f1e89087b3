"""NumPy files, checked against NumPy."""

from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.usefixtures("on_cpu")
THROUGH = "run kernels.ptx keep --threads 1 --save 0=out.npy in=a.npy"
RECORD = [("id", "i2"), ("at", [("x", "f4"), ("tag", "U2")], (2,)), (("title", "é"), "f8", (2, 2))]


def save(array, version=None):
    with open("a.npy", "wb") as file:
        np.lib.format.write_array(file, array, version)


def assert_round_trip(ptxrt, array, version=None):
    save(array, version)
    ptxrt(THROUGH)
    result = np.load("out.npy")
    assert (result.dtype, result.shape) == (array.dtype.newbyteorder("<"), array.shape)
    assert result.flags.c_contiguous
    assert (result == array).all()


def write_header(text, data=b""):
    Path("a.npy").write_bytes(b"\x93NUMPY\2\0" + len(text).to_bytes(4, "little") + text + data)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("code", "b1 i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8 c8 c16".split())  # noqa: SIM905
def test_every_type_in_either_byte_order(ptxrt, order, code):
    values = np.arange(6) * (21 + 3j if code[0] == "c" else 21)
    assert_round_trip(ptxrt, values.astype(order + code).reshape(2, 3))


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_version(ptxrt, version):
    assert_round_trip(ptxrt, np.arange(5.0), version)


@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (1,) * 32])
def test_unusual_shapes(ptxrt, shape):
    assert_round_trip(ptxrt, np.ones(shape, np.int32))


def test_fortran_order_reaches_the_kernel_in_c_order(ptxrt):
    array = np.arange(24, dtype=">i4").reshape(2, 3, 4)
    save(np.asfortranarray(array))
    printed = ptxrt.run("copy_bytes --threads 96 out:i32:24 in=a.npy 96")
    assert printed.split()[1:] == [str(i) for i in range(24)]


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("align", [False, True])
def test_records(ptxrt, order, align):
    array = np.zeros(3, np.dtype(RECORD, align=align).newbyteorder(order))
    array["id"] = [1, 2, 3]
    array["at"]["x"] = [[0.5, 1.5]]
    array["at"]["tag"] = "ab"
    array["é"] = np.arange(12).reshape(3, 2, 2)
    assert_round_trip(ptxrt, array)


PARTICLE = [("id", "i2"), ("at", [("x", "f4"), ("tag", "S2")], (2,)), ("mass", "f8")]


def particles(dtype=PARTICLE):
    values = np.zeros(2, np.dtype(dtype, align=True))
    values["id"], values["at"]["x"], values["at"]["tag"], values["mass"] = 7, 1.5, "ab", np.nan
    return values


@pytest.mark.parametrize(
    "words",
    ["in=a.npy --expect 0=e.npy", "in=a.npy --expect 0=e.bin", "in:u8=a.bin --expect 0=e.npy"],
)
def test_tolerances_apply_to_the_numbers_in_records(ptxrt, words):
    got, expected = particles(), particles()
    expected["at"]["x"][1, 1] = 1.5001
    expected["mass"] *= -1
    expected.view("u1")[2] = 99  # padding
    for name, values in [("a", got), ("e", expected)]:
        np.save(name + ".npy", values)
        values.tofile(name + ".bin")
    line = "run kernels.ptx keep --threads 1 " + words
    ptxrt.fails(1, line, " in 1 of ", "[1].at (byte 12) got 1.5, expected 1.5001")
    ptxrt.fails(1, line + " --rtol 1e-5")
    ptxrt(line + " --rtol 1e-4")
    ptxrt(line + " --atol 1e-3")


def test_records_compare_with_wider_ones_but_their_strings_exactly(ptxrt):
    save(particles())
    wide = particles([("id", "i8"), ("at", [("x", "f8"), ("tag", "S2")], (2,)), ("mass", "f8")])
    line = "run kernels.ptx keep --threads 1 in=a.npy --expect 0=e.npy --atol 5"
    np.save("e.npy", wide)
    ptxrt(line)
    wide["at"]["tag"][0, 0] = "ac"
    np.save("e.npy", wide)
    ptxrt.fails(1, line, "[0].at")


def test_field_names_that_need_version_3(ptxrt):
    assert_round_trip(ptxrt, np.ones(2, [("温度", "f4"), ("it's \\\"", "u1")]), (3, 0))


def test_header_from_python_2(ptxrt):
    write_header(b'{"shape":(2L,),"fortran_order":False,u"descr":"<i2"}\n', b"\1\0\2\0")
    assert ptxrt.run("keep --threads 1 inout=a.npy") == "arg0: 1 2\n"


def test_stated_type_and_shape_must_agree(ptxrt):
    save(np.arange(4.0))
    ptxrt.run("keep --threads 1 --save 0=out.npy in:f64:2x2=a.npy")
    assert np.load("out.npy").tolist() == [[0, 1], [2, 3]]
    ptxrt.fails(1, "run kernels.ptx keep --threads 1 in:f32=a.npy", "a.npy holds f64, not f32")
    ptxrt.fails(1, "run kernels.ptx keep --threads 1 in:f64:5=a.npy", "a.npy holds 4 values")


def test_numpys_default_integers_are_refused_for_int(ptxrt):
    save(np.arange(4, dtype=np.int64))
    ptxrt.fails(1, "run kernels.ptx wa --threads 4 inout=a.npy in=a.npy 4", "argument 0", "int")


@pytest.mark.parametrize("length", [0, 3, 7, 9, 40, 128, 135])
def test_truncated_file(ptxrt, length):
    save(np.arange(2.0))
    Path("a.npy").write_bytes(Path("a.npy").read_bytes()[:length])
    ptxrt.fails(1, THROUGH, "a.npy", "cut short" if length > 6 else " is ")


@pytest.mark.parametrize(
    ("descr", "shape", "phrase"),
    [
        (b"'|O'", b"(1,)", "Python objects"),
        (b"'<f16'", b"(1,)", "astype"),
        (b"'<f4'", b"(1000000000000000,)", "cut short"),
        (b"'<f4'", b"(4294967296, 4294967296)", "damaged"),
        (b"'<f4'", b"(-1,)", "damaged"),
        (b"'<f4'", b"(" + b"1," * 65 + b")", "64 dimensions"),
        (b"'<f4'", b"(0,)", "more data"),
        (b"[('a'," * 10000, b"(1,)", "nested"),
        (b"[('a', 'u1'), ('b', '>f8', (0,))]", b"(4,)", "a.npy"),
        (b"'<f4'" + b" " * (1 << 20), b"(1,)", "limit"),
    ],
    ids=range(10),
)
def test_bad_header(ptxrt, descr, shape, phrase):
    write_header(b"{'descr': %s, 'fortran_order': False, 'shape': %s}" % (descr, shape), bytes(4))
    ptxrt.fails(1, THROUGH, "a.npy", phrase)


def test_npz_is_named_as_the_cause(ptxrt):
    np.savez("a.npz", np.zeros(3))
    ptxrt.fails(1, "run kernels.ptx keep --threads 1 in=a.npz", "a.npz", "numpy.save")
