import pickle

import numpy as np
import pytest

import ptxrt

SET = """
.version 7.0
.target sm_50
.address_size 64
.visible .entry set(.param .u64 out) {
    .reg .u64 a;
    ld.param.u64 a, [out];
    st.u32 [a], %d;
    ret;
}
"""


def result(kernel):
    out = np.zeros(1, "int32")
    kernel(out, threads=1)
    return out[0]


def needs(component):
    try:
        ptxrt.probe(component)
    except ptxrt.UnavailableError as error:
        pytest.skip(str(error))


def test_a_device_is_one_object(device):
    assert ptxrt.Device() is device
    assert device.name in repr(device)
    assert device.max_threads == device.max_block[0] == 1024
    assert 0 < device.free_memory <= device.total_memory
    assert ptxrt.Device("cpu").index is None


def test_a_missing_gpu_is_explained():
    with pytest.raises(ptxrt.UnavailableError):
        ptxrt.Device(ptxrt.gpu_count())


def test_the_pool_gives_memory_back(gpu):
    limit, gpu.pool_limit = gpu.pool_limit, 64 << 20
    gpu.empty(1 << 20, "bytes")
    assert gpu.pool_size > 0
    gpu.wait()
    gpu.trim()
    assert gpu.pool_limit == 64 << 20
    gpu.pool_limit = limit


def test_loading_from_a_path_bytes_and_text(device, tmp_path):
    (tmp_path / "two\nlines").write_text(SET % 2)
    assert result(device.load(tmp_path / "two\nlines")["set"]) == 2
    path = tmp_path / "é.ptx"
    path.write_text(SET % 1)
    for source in (path, str(path), path.read_bytes(), ptxrt.Code.from_text(SET % 1)):
        assert result(device.load(source, eager=True, no_cache=True)["set"]) == 1


def test_reload_moves_kernels_to_the_new_code(device, tmp_path):
    path = tmp_path / "set.ptx"
    path.write_text(SET % 12)
    module = device.load(path)
    kernel = module["set"]
    path.write_text(SET % 20)
    module.reload()
    assert result(kernel) == 20


def test_errors_have_a_class_and_name_the_cause(device, module):
    with pytest.raises(OSError, match=r"absent\.ptx") as caught:
        device.load("absent.ptx")
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    with pytest.raises(ptxrt.BadCodeError, match="junk"):
        ptxrt.Code(b"\1\2\3\0\4", name="junk")
    with pytest.raises(ptxrt.InvalidError, match="from_text"):
        device.load(SET)
    with pytest.raises(ptxrt.NotFoundError, match="scale"):
        module["scal"]
    with pytest.raises(ptxrt.AmbiguousError, match="store<int>"):
        module["store"]
    with pytest.raises(ptxrt.InvalidError, match="only code from memory"):
        ptxrt.Code("absent.ptx", name="unused")
    with pytest.raises(TypeError, match="a str or an int"):
        ptxrt.Device(device)
    with pytest.raises(TypeError, match="eagre"):
        device.load(b"", eagre=True)


def test_descriptions(build, module):
    (image,) = ptxrt.Code(build / "tests/python/kernels.ptx").images()
    assert (image.kind, image.arch) == ("ptx", "sm_75")
    weights = ptxrt.Variable(symbol="weights", name="weights", space="const", size=16, dtype=None)
    assert weights in module.variables()
    signature = module["add"].signature
    assert signature in image.kernels
    assert signature in module.kernels()
    assert signature.declaration == "add(int*, int const*, int const*, int)"
    assert signature.params[1] == ptxrt.Param(
        size=8,
        alignment=8,
        kinds={"pointer"},
        dtype="int32",
        const=True,
        type="int const*",
        name=None,
    )


def test_kernel_attributes(module):
    kernel = module["add"]
    assert kernel.max_threads == 1024
    assert kernel.occupancy(128) >= 1
    kernel.carveout = 50
    assert kernel.carveout == 50
    kernel.carveout = None
    assert kernel.carveout is None


def test_variables(module):
    module.variable("weights", "float32").upload(np.array([1, 2, 3, 4], "float32"))
    x = np.full(4, 10, "float32")
    module["weigh"](x, grid=1, block=4)
    assert x.tolist() == [10, 20, 30, 40]
    assert module.variable("weights").shape == (16,)
    with pytest.raises(ptxrt.InvalidError, match="whole number"):
        module.variable("weights", "V3")


def test_source_with_options_and_instances(device, tmp_path):
    needs("nvrtc")
    (tmp_path / "k.h").write_text("template <int N> __global__ void set(int *p) { *p = N + M; }")
    (tmp_path / "k.cu").write_text('#include "k.h"')
    code = ptxrt.Code(tmp_path / "k.cu")
    options = {"compiler_options": ["-DM=2"], "instances": ["set<40>"]}
    assert code.headers() == [str(tmp_path / "k.h")]
    assert result(device.load(code, **options)["set<40>"]) == 42
    assert result(device.load(ptxrt.compile(code, output="ptx", **options))["set<40>"]) == 42


def test_options_may_come_from_a_generator(device):
    needs("nvrtc")
    code = ptxrt.Code.from_text("__global__ void set(int *p) { *p = N; }")
    assert result(device.load(code, compiler_options=iter(["-DN=3"]))["set"]) == 3


def test_a_compile_error_carries_the_log(device):
    needs("nvrtc")
    with pytest.raises(ptxrt.CompileError, match="nonsense") as caught:
        device.load(ptxrt.Code.from_text("__global__ void f() { nonsense; }", name="f.cu"))
    assert "f.cu(1)" in caught.value.log


def test_compile_to_a_cubin():
    needs("nvjitlink")
    (image,) = ptxrt.Code(ptxrt.compile((SET % 1).encode(), arch="sm_80")).images()
    assert (image.kind, image.arch, image.kernels[0].name) == ("cubin", "sm_80", "set")


def test_compile_reports_its_progress():
    needs("nvjitlink")
    seen, archs = [], ["sm_80", 90]
    fatbin = ptxrt.compile(
        (SET % 1).encode(), arch=archs, output="fatbin", progress=lambda *steps: seen.append(steps)
    )
    assert {image.arch for image in ptxrt.Code(fatbin).images()} >= {"sm_80", "sm_90"}
    assert seen == sorted(set(seen))
    assert seen[-1][0] == seen[-1][1] >= 2
    with pytest.raises(ZeroDivisionError):
        ptxrt.compile((SET % 1).encode(), arch="sm_80", progress=lambda *_: 1 / 0)
    with pytest.raises(ptxrt.FileError):
        ptxrt.compile("absent.ptx", arch="sm_80", progress=print)


def test_cache(run_script, tmp_path, monkeypatch):
    monkeypatch.setenv("PTXRT_CACHE_DIR", str(tmp_path))
    output = run_script("""
        import ptxrt
        ptxrt.cache_clear()
        print(ptxrt.cache_info().path, ptxrt.cache_info().entries)
    """)
    assert output == f"{tmp_path} 0\n"


def test_a_fault_is_an_exception_and_the_cpu_device_goes_on(cpu, module):
    x = np.ones(4, "float32")
    with pytest.raises(ptxrt.FaultError, match="scale"):
        module["scale"](x, 2, 5, threads=5)
    module["scale"](x, 3, 4, threads=4)
    assert x.tolist() == [3] * 4


def test_numpy_does_not_swallow_a_fault(cpu, module):
    x = cpu.zeros(4, "float32", memory="pinned")
    module["scale"](x, 2, 5, threads=5)
    with pytest.raises(ptxrt.FaultError, match="scale"):
        np.asarray(x)
    assert not np.asarray(x).flags.owndata


def test_a_stray_access_is_traced_to_its_buffer(cpu, module):
    x = cpu.zeros(1 << 14, "float32")
    module["scale"](x[-1:], 2, 2, threads=2)
    with pytest.raises(ptxrt.FaultError, match=str(x.nbytes)):
        cpu.wait()


def test_a_variable_with_no_dtype_is_filled_only_with_bytes_or_zero(device, build):
    weights = device.load(build / "tests/python/kernels.ptx").variable("weights")
    for number in (1, 1.0):
        with pytest.raises(ptxrt.InvalidError, match="Give its type"):
            weights[:8].fill(number)
    weights.fill(b"\1")
    weights[4:].fill(0)
    assert bytes(weights) == b"\1" * 4 + bytes(12)
    with pytest.raises(ptxrt.InvalidError, match="does not fit in bytes"):
        device.empty(4, "bytes").fill(1.0)
