import array
import gc

import numpy as np
import pytest

import ptxrt

DTYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "l", "q", "L", "f2", "f4", "f8", "c8", "c16", "?"]
RECORD = np.dtype([("O", "f8"), ("g", "i4")], align=True)


@pytest.mark.parametrize("dtype", [*DTYPES, RECORD])
@pytest.mark.parametrize("shape", [(), (0,), (3,), (2, 0, 3), (2, 3, 4)])
def test_round_trip(device, dtype, shape):
    x = np.arange(int(np.prod(shape))).astype(dtype).reshape(shape)
    buffer = device.upload(x)
    assert (buffer.shape, buffer.size, buffer.nbytes) == (x.shape, x.size, x.nbytes)
    assert x.dtype == buffer.dtype
    np.testing.assert_array_equal(buffer.download(), x, strict=True)
    np.testing.assert_array_equal(np.asarray(buffer), x, strict=True)


@pytest.mark.parametrize(
    "view",
    [lambda x: x.T, lambda x: x[::-1, ::2], lambda x: x[..., 1], lambda x: x.swapaxes(0, 1)],
)
def test_any_layout_is_copied_in_c_order(device, view):
    x = view(np.arange(60).reshape(3, 4, 5))
    buffer = device.upload(x)
    assert bytes(buffer) == x.tobytes()
    whole = np.zeros((3, 4, 5), x.dtype)
    buffer.download(view(whole))
    np.testing.assert_array_equal(view(whole), x)
    assert whole.sum() == x.sum()


def test_any_buffer_goes_in_and_out(device):
    buffer = device.upload(array.array("h", [1, 2]))
    assert buffer.download(bytearray(4)) == b"\1\0\2\0"
    buffer.upload(b"\3\0\4\0")
    assert buffer.download(array.array("h", [0, 0])).tolist() == [3, 4]
    assert device.upload(b"abc").dtype == "bytes"
    assert device.upload(b"\1\0", "int16").download().tolist() == [1]


@pytest.mark.parametrize(
    ("x", "cause"),
    [
        (np.zeros(2, ">f4"), "big-endian"),
        (np.zeros(2, [("a", "<i4"), ("b", ">i4")]), "big-endian"),
        (np.zeros(2, object), "Python objects"),
        (np.zeros(2, np.longdouble), "long double"),
        (np.zeros(2, "datetime64[s]"), "does not give its memory"),
    ],
)
def test_what_a_kernel_would_misread_is_refused(device, x, cause):
    with pytest.raises(ptxrt.InvalidError, match=cause):
        device.upload(x)


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        (np.array([2**40 + 1]), "int32"),
        ([2**40], "int32"),
        ([2**70], "int64"),
        (np.array([-1]), "uint64"),
        (np.array([2**63], "uint64"), "int64"),
        (np.array([2.0**63]), "int64"),
        ([1.5], "int32"),
        (np.array([np.nan]), "int32"),
        ([2], "bool"),
        ([1e300], "float32"),
        (np.array([100000]), "float16"),
        (np.array([1j]), "float32"),
        ([None], "float32"),
        (["1"], "int32"),
    ],
    ids=str,
)
def test_an_upload_converts_only_what_fits(device, values, dtype):
    with pytest.raises(ptxrt.InvalidError, match=f"do not all fit in {dtype}"):
        device.upload(values, dtype)


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        ([], "int32"),
        ([2.0, -3.0], "int8"),
        ([1, 2**64 - 1], "uint64"),
        ([0.1, np.inf, np.nan, 2**80], "float32"),
        ([1j, 0.1], "complex64"),
        (np.array([7], ">i4"), "int32"),
        ([(1.5, 2)], RECORD),
    ],
    ids=str,
)
def test_an_upload_converts(device, values, dtype):
    found = device.upload(values, dtype).download()
    np.testing.assert_array_equal(found, np.array(values, dtype), strict=True)


MASKED = np.ma.array([1, 2], "float32", mask=[False, True])


@pytest.mark.parametrize(
    "use",
    [
        lambda device, _: device.upload(MASKED),
        lambda device, _: device.upload(MASKED, "float64"),
        lambda device, _: device.upload([[MASKED]], "float32"),
        lambda device, _: device.upload([1, np.ma.masked], "float32"),
        lambda device, _: device.upload(np.ma.array(np.zeros(1, RECORD), mask=[(False, True)])),
        lambda device, _: device.wrap(MASKED),
        lambda device, _: device.empty(2, "float32").upload(MASKED),
        lambda device, _: device.empty(2, "float32").download(MASKED),
        lambda device, _: device.empty(2, "float32").fill(np.ma.masked),
        lambda _, scale: scale(MASKED, 2, 2, threads=2),
        lambda _, scale: scale(MASKED.data, MASKED[1], 2, threads=2),
    ],
)
def test_masked_elements_are_refused(device, module, use):
    with pytest.raises(ptxrt.InvalidError, match="masked elements"):
        use(device, module["scale"])


def test_a_mask_that_hides_nothing_does_no_harm(device):
    assert device.upload(MASKED[:1]).download().tolist() == [1]


def test_a_list_takes_the_buffer_s_type(device):
    buffer = device.empty((2, 1), "int16")
    buffer.upload([[1], [2.0]])
    assert buffer.download().tolist() == [[1], [2]]
    with pytest.raises(ptxrt.InvalidError, match="do not all fit"):
        buffer.upload([1, 2.5])


@pytest.mark.parametrize("memory", ["device", "pinned"])
def test_uploading_a_buffer_copies_it(device, memory):
    original = device.upload([1, 2, 3], "int32", memory=memory)
    copy = device.upload(original[1:])
    original.fill(0)
    assert (copy.dtype, copy.memory, copy.download().tolist()) == ("int32", "device", [2, 3])


def test_bfloat16_s_bits_are_not_converted_as_numbers(device):
    buffer = device.empty(1, "bfloat16")
    buffer.fill(1)
    assert device.upload(buffer, "bfloat16").download().tolist() == [0x3F80]
    with pytest.raises(ptxrt.InvalidError, match="from bfloat16"):
        device.upload(buffer, "float32")


def test_wrapping_a_buffer_shares_it(device):
    buffer = device.zeros(2, "int32")
    device.wrap(buffer[1:]).fill(3)
    assert buffer.download().tolist() == [0, 3]


def test_a_dtype_equals_numpy_s(device):
    for dtype in (device.empty(1, "f32").dtype, device.upload(np.zeros(1, "f4")).dtype):
        assert dtype == np.float32 and dtype == np.dtype("f4") and dtype in {"float32"}
        assert not dtype != np.float32  # noqa: SIM202
        assert all(dtype != other for other in (np.int32, RECORD, "int32", None, 4, object))


def test_copies_neither_convert_nor_truncate(device):
    buffer = device.zeros(4, "float32")
    with pytest.raises(ptxrt.InvalidError, match=r"holds f32.*holds i32"):
        buffer.upload(np.zeros(4, "int32"))
    with pytest.raises(ptxrt.InvalidError, match=r"16 bytes.*12"):
        buffer.download(np.zeros(3, "float32"))
    with pytest.raises(ptxrt.InvalidError, match="read-only"):
        buffer.download(bytes(16))


@pytest.mark.parametrize(
    ("dtype", "shown"),
    [
        ("f32", "float32"),
        ("f4", "float32"),
        (float, "float64"),
        (np.uint8, "uint8"),
        (np.dtype("i8"), "int64"),
        (bool, "bool"),
        ("bf16", "bfloat16"),
        (bytes, "bytes"),
    ],
)
def test_spellings_of_a_dtype(device, dtype, shown):
    assert device.empty(1, dtype).dtype == shown


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [(1, "i8"), (1, object), (1, ">f4"), (-1, "f32"), ((2**40, 2**40), "f32"), ((1,) * 33, "f32")],
)
def test_bad_shapes_and_dtypes(device, shape, dtype):
    with pytest.raises(ptxrt.InvalidError):
        device.empty(shape, dtype)


def test_running_out_of_memory(device):
    with pytest.raises(MemoryError):
        device.empty(2**60, "bytes")


@pytest.mark.parametrize(
    ("dtype", "value", "expected"),
    [("int16", -2, -2), ("float32", 2, 2), ("complex128", 1j, 1j), ("bfloat16", 1.0, 0x3F80)],
)
def test_fill(device, dtype, value, expected):
    buffer = device.zeros(4, dtype)
    buffer[1:3].fill(value)
    assert buffer.download().tolist() == [0, expected, expected, 0]


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        ("int8", 300),
        ("int32", 0.5),
        ("float16", 1e9),
        ("bool", 2),
        ("bool", "no"),
        ("bfloat16", 3.4e38),
        ("float32", np.complex64(1j)),
    ],
)
def test_a_fill_must_fit(device, dtype, value):
    with pytest.raises(ptxrt.InvalidError, match="does not fit"):
        device.empty(1, dtype).fill(value)


def test_views_share_memory_and_keep_it_alive(device, module):
    buffer = device.upload(np.arange(8, dtype="float32"))
    rows = buffer.reshape((4, 2))[1:][-2:]
    module["scale"](rows, 10, 4, threads=4)
    assert buffer.download().tolist() == [0, 1, 2, 3, 40, 50, 60, 70]
    buffer[:2].upload(buffer[6:])
    assert buffer[:3].download().tolist() == [60, 70, 2]
    del buffer
    gc.collect()
    assert rows.download().tolist() == [[40, 50], [60, 70]]
    with pytest.raises(ptxrt.InvalidError, match="step"):
        rows[::2]
    with pytest.raises(ptxrt.InvalidError, match="shape"):
        rows.reshape(5)
    assert (rows.reshape(-1).shape, rows.reshape((1, -1, 2)).shape) == ((4,), (1, 2, 2))
    for shape in ((3, -1), (-1, -1), (0, -1), (-2, -1)):
        with pytest.raises(ptxrt.InvalidError):
            rows.reshape(shape)


@pytest.mark.parametrize("memory", ["pinned", "managed"])
def test_the_host_reaches_pinned_and_managed_memory(device, module, memory):
    buffer = device.zeros((2, 2), "float32", memory=memory)
    np.asarray(buffer)[:] = [[1, 2], [3, 4]]
    module["scale"](buffer, 2, 4, threads=4)
    assert memoryview(buffer).tolist() == [[2, 4], [6, 8]]


def test_pinned_records_keep_their_fields(device):
    buffer = device.zeros(2, RECORD, memory="pinned")
    np.asarray(buffer)["g"] = [1, 2]
    assert buffer.download().tolist() == [(0, 1), (0, 2)]


def test_device_memory_has_no_memoryview(device):
    with pytest.raises(BufferError, match="download"):
        memoryview(device.empty(1, "int32"))


def test_copy_box(device):
    x = np.arange(20, dtype="int32").reshape(4, 5)
    buffer = device.empty((2, 3), "int32")
    device.copy_box(buffer, ptxrt.Region(x, x=4, y=1, pitch=20), 12, 2)
    np.testing.assert_array_equal(buffer.download(), x[1:3, 1:4])
    for far in (3, 2**63):
        with pytest.raises(ptxrt.InvalidError, match="reaches past"):
            device.copy_box(ptxrt.Region(x, y=far, pitch=20), buffer, 12, 2)


def test_textures_and_surfaces(device, build):
    module = device.load(build / "tests/python/textures.ptx")
    texture = device.texture(
        (2, 3), "float32", linear_filter=True, surface=True, address=("clamp", "border")
    )
    texels, out = np.arange(6, dtype="float32").reshape(2, 3), np.zeros((), "float32")
    texture.upload(texels)
    for x, y, expected in [(1.0, 1.5, 3.5), (9.0, 0.5, 0), (0.5, 9.0, 3)]:
        module["sample"](out, texture, x, y, threads=1)
        assert out == expected
    module["paint"](texture.surface, 7, grid=1, block=(2, 1))
    texture.download(texels)
    assert texels.tolist() == texture.download().tolist() == [[7, 7, 2], [3, 4, 5]]


def test_a_texture_s_channels_come_last(device):
    texels = np.arange(24, dtype="uint8").reshape(2, 3, 4)
    texture = device.texture((2, 3), "uint8", channels=4)
    texture.upload(texels)
    np.testing.assert_array_equal(texture.download(), texels, strict=True)


def test_a_texture_refuses_an_array_with_other_rows(device):
    texture, texels = device.texture((2, 3), "uint8", channels=4), np.arange(24, dtype="uint8")
    for shape in (24,), (2, 12), (6, 4), (1, 2, 3, 4), (2, 3, 2, 2):
        texture.upload(texels.reshape(shape))
        assert texture.download().ravel().tolist() == texels.tolist()
    for shape in (3, 2, 4), (4, 2, 3), (3, 8):
        array = texels.reshape(shape)
        for copy in texture.upload, texture.download:
            for other in array, device.upload(array):
                with pytest.raises(ptxrt.InvalidError, match=r"shape \(2, 3, 4\), but the array"):
                    copy(other)


def test_a_texture_of_floats_refuses_a_buffer_of_other_floats(device):
    for read, held in ("float32", "float64"), ("float32", "complex128"), ("float16", "bfloat16"):
        with pytest.raises(ptxrt.InvalidError, match="but its buffer holds"):
            device.texture(2, read, buffer=device.zeros(16, held))
    for read, held in ("int32", "float64"), ("float32", "complex64"), ("float32", "bytes"):
        assert device.texture(2, read, channels=2, buffer=device.zeros(16, held)).native


@pytest.mark.parametrize(
    ("shape", "box", "swizzle", "words"),
    [
        ((4, 99), (2, 4), 0, "multiple of 16 bytes, not 396"),
        ((4, 64), (1, 512), 0, "1 to 256, not 512"),
        ((4, 64), (4, 3), 0, "innermost dimension must be a multiple of 16 bytes, not 12"),
        ((4, 64), (4, 32), 64, "of 128 bytes, is wider than the swizzle of 64"),
    ],
)
def test_a_refused_tensor_map_gives_the_numbers(device, shape, box, swizzle, words):
    with pytest.raises(ptxrt.InvalidError, match=words):
        device.empty(shape, "float32").tensor_map(box, swizzle=swizzle)


def test_a_buffer_for_a_tensor_map_is_explained(device):
    text = ".version 7.0\n.target sm_75\n.address_size 64\n.entry k(.param .b8 m[128]) { ret; }"
    with pytest.raises(ptxrt.InvalidError, match="pass a tensor map"):
        device.load(text.encode())["k"](device.zeros(32, "float32"), threads=1)


def test_tensor_map(device):
    if device.arch < 90:
        pytest.skip("needs sm_90")
    buffer = device.empty((8, 64), "float32")
    assert buffer.address.to_bytes(8, "little") == buffer.tensor_map((2, 16))[:8]
