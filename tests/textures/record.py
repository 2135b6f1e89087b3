"""The record of an H100's answers, which holds each case whole.

Run it there, with ptxrt on PYTHONPATH, to add or replace families of the catalog."""

import json
import lzma
import sys
from pathlib import Path

import catalog
import numpy as np
from case import Case

import ptxrt

RECORD = Path(__file__).with_name("h100.json.xz")


def pack(array):
    return [array.dtype.str, array.shape, array.tobytes().hex()]


def unpack(dtype, shape, digits):
    return np.frombuffer(bytes.fromhex(digits), dtype).reshape(shape)


def read():
    """For each family, its cases with their answers."""
    return {
        family: [
            (Case(texels=unpack(*texels), inputs=unpack(*inputs), **rest), unpack(*answer).T)
            for rest, texels, inputs, answer in entries
        ]
        for family, entries in json.loads(lzma.decompress(RECORD.read_bytes())).items()
    }


def entry(case, answer):
    rest = {name: value for name, value in vars(case).items() if name not in ("texels", "inputs")}
    return [rest, pack(case.texels), pack(case.words().T), pack(answer.T)]


def write(families):
    entries = {family: [entry(*pair) for pair in pairs] for family, pairs in families.items()}
    RECORD.write_bytes(lzma.compress(json.dumps(entries).encode(), preset=9 | lzma.PRESET_EXTREME))


if __name__ == "__main__":
    gpu, record = ptxrt.Device("gpu"), read()
    for name in sys.argv[1:]:
        record[name] = [(case, case.run(gpu)) for case in catalog.cases(name, seed=0)]
    write(record)
