"""The limits on compiling and on the cache."""

import os
from pathlib import Path

import pytest
from capped import refuses, save, sparse, succeeds
from inputs import GIB, MIB, module

KERNEL = "__global__ void k() {}\n"


def entries():
    return sorted(Path("cache").glob("*"))


def test_count_of_architectures():
    archs = ",".join(f"sm_{100 + i}" for i in range(65))
    words = ["compile", save(module()), "--arch", archs, "-o", "out.fatbin"]
    assert "more than 64 architectures" in refuses(*words)


def is_cached(source, *words):
    before = entries()
    assert succeeds("list", save(source, "k.cu"), "--names", *words, memory=2 * GIB) == "k\n"
    return entries() != before


@pytest.mark.usefixtures("compilers")
def test_source_that_names_a_huge_header_is_not_cached():
    source = '#if 0\n#include "big.h"\n#endif\n' + KERNEL
    sparse("big.h", 256 * MIB + 1)
    assert not is_cached(source)
    save(" " * MIB, "big.h")
    assert is_cached(source)


@pytest.mark.usefixtures("compilers")
def test_source_with_too_many_paths_to_try_is_not_cached():
    def source(count):
        return (
            "#if 0\n" + "".join(f"#include <{i}.h>\n" for i in range(count)) + "#endif\n" + KERNEL
        )

    assert not is_cached(source(262_145))
    assert is_cached(source(1000))


@pytest.mark.usefixtures("compilers")
def test_cache_keeps_the_latest_ten_thousand_entries():
    assert is_cached(KERNEL)
    (first,) = entries()
    for i in range(10_000):
        old = first.with_name(f"{i:032x}{first.suffix}")
        old.touch()
        os.utime(old, (i, i))
    assert is_cached(KERNEL + "// another")
    assert 9000 < len(entries()) <= 10_000
    assert first.exists() and old.exists()
    assert not first.with_name(f"{0:032x}{first.suffix}").exists()
