"""Rewrites the record of the GPU's answers. Run it on an H100, with ptxrt on the path."""

import concurrent.futures
import sys

import numpy as np
from case import RECORD, answer
from forms import FAMILIES

import ptxrt

CASES = [case for family in FAMILIES.values() for case in family]
WORKERS = 8


def answers_until_fault(cases):
    """A fault spoils the GPU for the whole process."""
    device = ptxrt.Device("gpu")
    found = {}
    for case in cases:
        found[case.name] = answer(device, case)
        if found[case.name].size == 0:
            break
    return found


def answers(cases):
    found = {}
    while len(found) < len(cases):
        with concurrent.futures.ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
            found |= fresh.submit(answers_until_fault, cases[len(found) :]).result()
    return found


def gpu_answers():
    with concurrent.futures.ThreadPoolExecutor(WORKERS) as threads:
        shares = threads.map(answers, [CASES[i::WORKERS] for i in range(WORKERS)])
        found = {name: value for share in shares for name, value in share.items()}
    return {case.name: found[case.name] for case in CASES}


def load():
    with np.load(RECORD) as record:
        return dict(zip(record["names"], np.split(record["bytes"], record["ends"]), strict=False))


if __name__ == "__main__":
    found = gpu_answers()
    np.savez_compressed(
        sys.argv[1] if sys.argv[1:] else RECORD,
        names=list(found),
        ends=np.cumsum([value.size for value in found.values()]),
        bytes=np.concatenate(list(found.values())),
    )
    print(f"{len(found)} cases, of which these fault:", [k for k, v in found.items() if not v.size])
