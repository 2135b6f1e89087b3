"""Numbers of the wrong type are refused wherever the file tells the right one."""

import numpy as np
import pytest

import ptxrt


@pytest.fixture(scope="module")
def types(device, build):
    return device.load(build / "tests/runtime/types.ptx")


@pytest.mark.parametrize("strings", [["1.5", "2.5"], [b"1.5", b"2.5"], ["a"] * 4])
def test_strings_are_no_numbers(device, types, strings):
    array = np.array(strings)
    for given in array, device.upload(array):
        with pytest.raises(ptxrt.InvalidError, match="holds strings"):
            types["float4_pointer"](given, threads=1)
        types["words_pointer"](given, threads=1)
        types["struct_pointer"](given, threads=1)
    with pytest.raises(ptxrt.InvalidError, match="strings"):
        device.empty(array.nbytes // 2, "float16").upload(array)


def test_bytes_fit_any_pointer(types):
    types["float4_pointer"](bytearray(16), threads=1)
    types["float4_pointer"](np.zeros(16, "uint8"), threads=1)


def test_a_vector_by_value_takes_its_own_numbers(types):
    types["float4_value"](np.zeros(4, "float32"), threads=1)
    for wrong in np.zeros(2), np.zeros(4, "int32"), np.complex128(1):
        with pytest.raises(ptxrt.InvalidError, match=r"takes float4|parameter is not"):
            types["float4_value"](wrong, threads=1)
    with pytest.raises(ptxrt.InvalidError, match=r"takes int2|parameter is not"):
        types["int2_value"](np.complex64(1), threads=1)


def test_a_variable_takes_its_own_numbers(device, types):
    assert {v.name: v.dtype for v in types.variables()}["gain"] == "float32"
    untyped = types.variable("gain")
    untyped.upload(np.float32([2]))
    for wrong in (
        lambda: types.variable("gain", "int32"),
        lambda: untyped.upload(np.int32([3])),
        lambda: untyped.upload(device.upload(np.int32([3]))),
        lambda: untyped.download(np.zeros(1, "int32")),
        lambda: untyped.download(device.empty(1, "int32")),
        lambda: types.variable("taps").upload(np.zeros(2)),
    ):
        with pytest.raises(ptxrt.InvalidError, match="cannot hold"):
            wrong()
    assert types.variable("gain", "float32").download().tolist() == [2]


def test_a_1d_texture_over_a_buffer_has_a_border(device, build):
    module = device.load(build / "tests/runtime/references.ptx")
    data, out = device.upload(np.float32([1, 2])), np.zeros(1, "float32")
    with pytest.raises(ptxrt.InvalidError, match="cannot clamp"):
        device.texture(2, "float32", buffer=data, address="clamp")
    module.set_texture("line", device.texture(2, "float32", buffer=data))
    module["fetch"](out, threads=1)
    assert out.tolist() == [2]


def test_references_are_listed_and_have_no_buffer(device, build):
    for form in "ptx", "cubin":
        (image,) = ptxrt.Code(build / f"tests/runtime/references.{form}").images()
        assert {v.name: v.space for v in image.variables} == dict.fromkeys(
            ["line", "image", "canvas"], "texture"
        )
    with pytest.raises(ptxrt.InvalidError, match="texture reference"):
        device.load(build / "tests/runtime/references.ptx").variable("line")
