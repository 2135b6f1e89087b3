"""The CPU device against the GPU: as it was recorded and, with PTXRT_DEVICE=gpu, as it is."""

import os

import catalog
import numpy as np
import pytest
import record

RECORDED = record.read()
SEED = int(os.environ.get("PTXRT_TEST_SEED", "1"))


def difference(case, got, expected):
    got, expected = (np.ascontiguousarray(a).view(f"u{a.itemsize}") for a in (got, expected))
    if np.array_equal(got, expected):
        return None
    at = tuple(np.argwhere(got != expected)[0])
    inputs = "" if case.writes else " from " + " ".join(f"{x:x}" for x in case.words()[at[0]])
    return (
        f"{case.statement} on {case.texels.dtype}{case.texels.shape} {case.options}: "
        f"{np.sum(got != expected)} differ, first {got[at]:x} for {expected[at]:x}{inputs}"
    )


def require_answers(device, pairs):
    assert pairs
    found = [text for case, answer in pairs if (text := difference(case, case.run(device), answer))]
    if found:
        pytest.fail("\n".join([f"{len(found)} cases differ", *found[:20]]), pytrace=False)


@pytest.mark.parametrize("family", RECORDED)
@pytest.mark.parametrize("which", ["cpu", "gpu"])
def test_device_gives_the_recorded_answers(request, which, family):
    require_answers(request.getfixturevalue(which), RECORDED[family])


@pytest.mark.parametrize("family", catalog.FAMILIES)
def test_cpu_and_gpu_agree_on_other_inputs(cpu, gpu, family):
    require_answers(cpu, [(case, case.run(gpu)) for case in catalog.cases(family, SEED)])
