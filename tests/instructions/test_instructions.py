"""The CPU device against the GPU: as it was recorded and, with PTXRT_DEVICE=gpu, as it is."""

import dataclasses
import os

import answers
import device
import pytest
from catalog import FAMILIES, descriptor, group_product
from form import AREA, Form, header, module

SEED = int(os.environ.get("PTXRT_TEST_SEED", "1"))


@pytest.fixture(scope="module")
def gpu():
    which = os.environ.get("PTXRT_DEVICE", "cpu")
    if which == "cpu":
        pytest.skip("needs a GPU: set PTXRT_DEVICE=gpu")
    with device.open_device(which) as opened:
        if device.arch(opened) != 90:
            pytest.skip("needs an sm_90 GPU: others differ where PTX leaves a result open")
        yield opened


@pytest.fixture(scope="module")
def record():
    return answers.Record()


def require_none(differences):
    if found := [text for text in differences if text]:
        pytest.fail("\n".join([f"{len(found)} forms differ", *found[:40]]), pytrace=False)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("which", ["cpu", "gpu"])
def test_device_gives_the_recorded_answers(request, record, which, family):
    results = device.run(request.getfixturevalue(which), FAMILIES[family], answers.RECORDED_SEED)
    require_none(record.difference(form, got) for form, got in results)


@pytest.mark.parametrize("family", FAMILIES)
def test_cpu_and_gpu_agree_on_other_operands(cpu, gpu, family):
    both = zip(*(device.run(each, FAMILIES[family], SEED) for each in (cpu, gpu)), strict=True)
    require_none(answers.difference(form, SEED, got, want) for (form, got), (_, want) in both)


TWO, FOUR = "{a0, a0}", "{a0, a0, a0, a0}"


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("add d0, a0, a0", "lacks a type"),
        ("rem.f32 d0, a0, a0", "does not take this type"),
        ("abs.u32 d0, a0", "does not take this type"),
        ("cvt.rn.e4m3x2.s32 d0, a0", "does not take this type"),
        ("mul.s32 d0, a0, a0", ""),
        ("add.sat.u32 d0, a0, a0", ""),
        ("cvt.s32.f32 d0, a0", ""),
        ("add.s32 d0, a0", ""),
        ("lop3.b32 d0, a0, a0, a0, a0", "must be a number"),
        ("vadd.u32.u32.u32 d0, a0.b4, a0", "selects a part"),
        ("vadd4.u32.u32.u32 d0, a0.b9210, a0, a0", "selects a part"),
        ("mad.rn.f32x2 d0, a0, a0, a0", "does not take this type"),
        ("add.f32.s16 d0, a0, a0", "does not take this type"),
        ("cvt.rn.ue8m0x2.f32 d0, a0, a0", ""),
        (
            f"mma.sp.sync.aligned.m16n8k32.row.col.f16.f16.f16.f16 "
            f"{TWO}, {FOUR}, {FOUR}, {TWO}, a0, 2",
            "selector",
        ),
        (
            f"mma.sync.aligned.m16n8k64.row.col.f32.e2m1.e4m3.f32 {FOUR}, {FOUR}, {TWO}, {FOUR}",
            "this shape",
        ),
        (
            f"mma.sync.aligned.m16n8k32.row.col.f32.e2m1.e2m1.f32 {FOUR}, {FOUR}, {TWO}, {FOUR}",
            ".kind",
        ),
        (
            f"mma.sync.aligned.m16n8k64.row.col.f16.f16.f16.f16 {TWO}, {FOUR}, {TWO}, {TWO}",
            "this shape",
        ),
        (
            f"mma.sync.aligned.m16n8k16.row.col.f32.s8.s8.f32 {FOUR}, {TWO}, a0, {FOUR}",
            "do not go together",
        ),
        (
            f"mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {TWO}, {TWO}, {TWO}, {TWO}",
            "number of registers",
        ),
    ],
)
def test_bad_form_is_refused_by_name_and_line(cpu, statement, reason):
    form = Form(statement, ("b32",), ("b32",))
    line = module([form]).splitlines().index(statement + ";") + 1
    with pytest.raises(device.Failure) as failure:
        list(device.run(cpu, [form], 0))
    for phrase in (statement.split()[0], f"line {line}:", reason):
        assert phrase in str(failure.value)


LOAD = "wmma.load.c.sync.aligned.row.m8n8k32.s32 {d0, d1}"


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        (f"{LOAD}, [tile], 4096", "past"),
        (f"{LOAD}, [tile+2]", "align"),
        ("wmma.store.d.sync.aligned.col.m8n8k32.s32 [tile], {a0, a1}, 4096", "past"),
        ("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {d0, d1}, [rows+8]", "align"),
        ("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {d0, d1}, [rows+2048]", "shared"),
        ("stmatrix.sync.aligned.m8n8.x2.shared.b16 [rows+8], {a0, a1}", "align"),
        ("stmatrix.sync.aligned.m8n8.x2.shared.b16 [rows+2048], {a0, a1}", "out-of-bounds write"),
    ],
)
def test_bad_matrix_access_is_a_fault(cpu, statement, reason):
    with pytest.raises(device.Failure, match=reason):
        list(device.run(cpu, [Form(statement, ("b32",) * 8, ("b32",) * 8)], 0))


[PRODUCT] = group_product(8, "f32 f16 f16")
START, END = "wgmma.fence.sync.aligned;", "wgmma.wait_group.sync.aligned 0"
OVERWRITE = "mov.u32 t, %tid.x; setp.eq.u32 more, t, 0; @more st.shared.b32 [rights], 12345"


def run_edited(cpu, old, new):
    assert old in PRODUCT.body
    form = dataclasses.replace(PRODUCT, body=PRODUCT.body.replace(old, new))
    [(_, results)] = device.run(cpu, [form], 0)
    return results


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (descriptor(), descriptor(start=AREA - 128), "read of 16 bytes.*rights"),
        (descriptor(), descriptor(leading=2**18 - 16), "out-of-bounds read"),
        (START, f"{OVERWRITE}; {START}", "race on shared memory"),
        (END, OVERWRITE, "race on shared memory"),
        (END, f"setp.lt.u32 more, thread, 32; @more exit; {END}", "all four warps"),
        ("m64n8k16", "m64n16k16", "number of registers"),
        ("m64n8k16", "m64n8k8", "this shape"),
        ("m64n8k16", "m64n264k16", "this shape"),
        ("1, 1, 1, 0", "1, 2, 1, 0", "1 or -1"),
    ],
)
def test_bad_wgmma_is_reported(cpu, monkeypatch, old, new, reason):
    monkeypatch.setenv("PTXRT_CHECK", "1")
    with pytest.raises(device.Failure, match=reason):
        run_edited(cpu, old, new)


def test_one_thread_may_reuse_tiles_once_its_warpgroup_has_waited(cpu, monkeypatch):
    monkeypatch.setenv("PTXRT_CHECK", "1")
    assert (run_edited(cpu, END, f"{END}; {OVERWRITE}") == run_edited(cpu, END, END)).all()


def test_wgmma_runs_for_the_target_that_source_gets(cpu):
    [(_, results)] = device.run(cpu, [dataclasses.replace(PRODUCT, header=header("sm_90"))], 0)
    assert (results == run_edited(cpu, END, END)).all()


def test_wgmma_is_refused_for_other_chips(cpu):
    with pytest.raises(device.Failure, match=r"needs \.target sm_90a"):
        list(device.run(cpu, [dataclasses.replace(PRODUCT, header=header("sm_120a"))], 0))


def test_stmatrix_with_no_barrier_is_a_race(cpu, monkeypatch):
    monkeypatch.setenv("PTXRT_CHECK", "1")
    body = "stmatrix.sync.aligned.m8n8.x1.shared.b16 [rows], {a4}; ld.shared.b32 d0, [staged]"
    with pytest.raises(device.Failure, match=r"(?s)race on shared memory.*stmatrix"):
        list(device.run(cpu, [Form(body, ("b32",), ("b32",) * 5, header=header("sm_90"))], 0))
