"""Clusters, mbarriers, bulk copies and tensor maps, on the device that PTXRT_DEVICE names, else on
the CPU device. The working directory is the root of the build folder."""

import os

import numpy as np
import pytest
import record
from case import Case, answer, inputs, run, shape_of, text
from forms import FAMILIES, PAIR, store_tile

import ptxrt


@pytest.fixture(scope="module")
def device():
    opened = ptxrt.Device(os.environ.get("PTXRT_DEVICE", "cpu"))
    if opened.arch != 90:
        pytest.skip("needs an sm_90 GPU")
    return opened


@pytest.fixture(scope="module")
def recorded():
    return record.load()


@pytest.mark.parametrize("check", [False, True])
@pytest.mark.parametrize("family", FAMILIES)
def test_device_gives_the_recorded_answers(device, recorded, family, check):
    is_gpu = device.index is not None
    if is_gpu and check:
        pytest.skip("only the CPU device checks for races")
    cases = [case for case in FAMILIES[family] if recorded[case.name].size or not is_gpu]
    cases = [case for case in cases if not ((check or is_gpu) and case.waits_in_vain)]
    answers = {case.name: answer(device, case, check=check) for case in cases}
    assert [name for name, got in answers.items() if not np.array_equal(got, recorded[name])] == []


def test_a_tile_may_be_stored_up_to_the_end_of_its_buffer(cpu):
    case = Case("", store_tile((16,)))
    buffer, tiles = cpu.zeros(21, "uint8"), inputs(case).tiles
    kernel = cpu.load(ptxrt.Code.from_text(text(case)))["k"]
    kernel(buffer.tensor_map(16), None, tiles, inputs(case).out, None, **shape_of(case))
    assert buffer.download().tolist() == [0] * 16 + tiles[0, :5].tolist()


def test_a_split_launch_keeps_clusters_whole(device):
    body = FAMILIES["registers"][0].body + FAMILIES["remote_memory"][0].body.replace("%o", "%r")
    shape = {"grid": (12, 8), "cluster": (2, 2), "block": 8}
    whole = answer(device, Case("", body, shape))
    assert whole.any()
    assert np.array_equal(answer(device, Case("", body, shape | {"split_ms": 1e-6})), whole)


@pytest.mark.parametrize("split", [{}, {"split_ms": 1e-6}])
def test_a_grid_may_count_clusters(device, split):
    source = """.version 9.0\n.target sm_90\n.address_size 64
    .entry k(.param .u64 out) .blocksareclusters .reqntid 1, 1, 1 .reqnctapercluster 2, 1, 1 {
        .reg .b32 %r<4>; .reg .b64 %d;
        ld.param.u64 %d, [out]; mov.u32 %r0, %ctaid.x; mad.wide.u32 %d, %r0, 16, %d;
        mov.u32 %r0, %clusterid.x; mov.u32 %r1, %cluster_ctarank;
        mov.u32 %r2, %nclusterid.x; mov.u32 %r3, %nctaid.x; st.v4.u32 [%d], {%r0, %r1, %r2, %r3};
    }"""
    out = np.zeros((80, 4), np.uint32)
    device.load(ptxrt.Code.from_text(source))["k"](out, grid=40, block=1, **split)
    assert out.tolist() == [[i // 2, i % 2, 40, 80] for i in range(80)]


@pytest.mark.parametrize(
    ("directive", "shape", "words"),
    [(".explicitcluster", {}, "in clusters"), (".maxclusterrank 1", PAIR, "bounds allow 1")],
)
def test_a_launch_must_fit_the_kernels_directives(device, directive, shape, words):
    with pytest.raises(ptxrt.Error, match=words if device.index is None else None):
        run(device, Case("", "", shape, directive))


@pytest.fixture(scope="module", params=[False, True])
def libraries(device, request):
    if request.param and device.index is not None:
        pytest.skip("only the CPU device checks for races")
    return device.load("tests/clusters/libraries.ptx", check=request.param)


def test_cooperative_groups_fill_a_histogram(libraries):
    values = np.random.RandomState(1).randint(0, 64, 12 * 64).astype(np.int32)
    bins = np.zeros(64, np.int32)
    libraries["histogram"](bins, values, grid=12, block=64)
    assert np.array_equal(bins, np.bincount(values))


def test_the_barrier_of_libcudacxx_waits_for_tiles(device, libraries):
    matrix, row = np.arange(29 * 32, dtype=np.int32).reshape(29, 32), np.arange(32, dtype=np.int32)
    buffer = device.upload(matrix)
    libraries["add_row"](buffer.tensor_map((8, 32)), row, grid=4, block=256)
    assert np.array_equal(buffer.download(), matrix + row)


# ---- What an H100 cannot run ----


def run_later(cpu, body, **more):
    case = Case("", body, target="sm_100a", **more)
    return inputs(case), run(cpu, case, check=True)


def test_st_bulk_clears_shared_memory(cpu):
    before, after = run_later(cpu, "@%first st.bulk.weak.shared::cta [%tile + 8], 200, 0;")
    before.tiles[0, 8:208] = 0
    assert np.array_equal(after.tiles, before.tiles)


@pytest.mark.parametrize("modifiers", ["", ".abs", ".NaN", ".abs.NaN"])
@pytest.mark.parametrize("operation", ["min", "max"])
def test_redux_on_floats_orders_zeros_and_skips_or_spreads_nan(cpu, operation, modifiers):
    body = f"""mad.wide.u32 %d0, %t, 4, %data; ld.global.b32 %r0, [%d0];
        and.b32 %r1, %t, 30; shl.b32 %r1, 3, %r1;
        redux.sync.{operation}{modifiers}.f32 %o0, %r0, %r1;"""
    before, after = run_later(cpu, body, element="f32", launch={"block": 512})

    def reduced(pair):
        pair = np.abs(pair) if "abs" in modifiers else pair
        numbers = sorted(pair[~np.isnan(pair)], key=lambda x: (x, not np.signbit(x)))
        if len(numbers) < (2 if "NaN" in modifiers else 1):
            return 0x7FFFFFFF
        return numbers[0 if operation == "min" else -1].view(np.uint32)

    expected = [reduced(pair) for pair in before.data[:2048].view(np.float32).reshape(-1, 2)]
    assert after.out[0, :, 0].tolist() == np.repeat(expected, 2).tolist()


def test_a_bulk_store_may_mask_bytes(cpu):
    body = """mov.b16 %h0, 0x8003;
        @%first cp.async.bulk.global.shared::cta.bulk_group.cp_mask [%data], [%tile], 32, %h0;"""
    before, after = run_later(cpu, body)
    chosen = [0, 1, 15, 16, 17, 31]
    before.data[chosen] = before.tiles[0, chosen]
    assert np.array_equal(after.data, before.data)


def test_four_rows_are_gathered_and_scattered(cpu):
    body = """mbarrier.arrive.expect_tx.shared.b64 _, [%bar], 128;
        cp.async.bulk.tensor.2d.shared::cta.global.tile::gather4.mbarrier::complete_tx::bytes
            [%tile], [%map, {16, 5, 0, 9, 2}], [%bar];
        mbarrier.try_wait.parity.shared.b64 %p0, [%bar], 0; selp.u32 %o0, 1, 0, %p0;
        cp.async.bulk.tensor.2d.global.shared::cta.tile::scatter4.bulk_group
            [%map, {32, 1, 7, 3, 8}], [%tile];"""
    tensor = ("uint8", (8, 64), (1, 32), 0)
    before, after = run_later(cpu, body, tensor=tensor, launch={"block": 1})
    matrix = before.data[:512].reshape(8, 64)
    rows = matrix[[5, 0, 0, 2], 16:48]
    rows[2] = 0
    matrix[[1, 7, 3], 32:] = rows[:3]
    assert after.out[0, 0, 0] == 1
    assert np.array_equal(after.tiles[0, :128], rows.ravel())
    assert np.array_equal(after.data, before.data)


def test_a_request_to_cancel_a_cluster_is_answered_and_declined(cpu):
    body = """mbarrier.arrive.expect_tx.shared.b64 _, [%bar], 16; setp.eq.u32 %p0, %rank, 0;
        @%p0 clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes\
.multicast::cluster::all.b128 [%tile], [%bar];
        again: mbarrier.try_wait.parity.shared.b64 %p0, [%bar], 0; @!%p0 bra again;
        ld.shared.b128 %q0, [%tile];
        clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 %p0, %q0; selp.u32 %o0, 1, 2, %p0;
        @%p0 clusterlaunchcontrol.query_cancel.get_first_ctaid::x.b32.b128 %o0, %q0;"""
    _, after = run_later(cpu, body, launch={"grid": 6, "cluster": 2, "block": 1})
    assert after.out[:, 0, 0].tolist() == [2] * 6


def test_asynchronous_stores_to_global_memory_need_no_mbarrier(cpu):
    body = """@%first st.async.release.gpu.global.u32 [%data], 5; bar.sync 0;
        red.async.release.gpu.global.add.u32 [%data], %t;"""
    _, after = run_later(cpu, body)
    assert after.data.view(np.uint32)[0] == 5 + sum(range(32))
