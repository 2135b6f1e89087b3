"""Compiling ahead of time."""

from array import array
from collections.abc import Callable, Sequence
from typing import Literal, Unpack

from . import _core
from .typing import LoadOptions, Source


def compile(
    *sources: Source,
    arch: str | int | Sequence[str | int] | None = None,
    output: Literal["cubin", "fatbin", "ptx"] = "cubin",
    progress: Callable[[int, int], object] | None = None,
    log: Callable[[str], object] | None = None,
    **options: Unpack[LoadOptions],
) -> bytes:
    """Compile and link ahead of time. `arch` is "sm_90" or 90, or for a fatbin a list of such.

    `progress` is called on this thread with the steps done and the steps in all, as they change.
    `log` is called with the compilers' warnings and ptxrt's notes, if there are any.
    """
    chips = [arch] if isinstance(arch, str | int) else arch or []
    archs = ",".join(f"sm_{chip}" if isinstance(chip, int) else chip for chip in chips) or None
    counters = array("I", [0, 0])

    def run() -> tuple[bytes, str]:
        return _core.compile(sources, archs, output, counters, **options)

    code, said = run() if progress is None else _watch(run, counters, progress)
    if log is not None and said:
        log(said)
    return code


def _watch(
    run: Callable[[], tuple[bytes, str]],
    counters: "array[int]",
    progress: Callable[[int, int], object],
) -> tuple[bytes, str]:
    # Imported here because it is slow to import, and few programs need it.
    from concurrent import futures

    with futures.ThreadPoolExecutor(1) as pool:
        work, shown, finished = pool.submit(run), [0, 0], False
        while not finished:
            finished = bool(futures.wait([work], timeout=0.05).done)
            if (steps := counters.tolist()) != shown:
                progress(*(shown := steps))
        return work.result()


compile.__module__ = "ptxrt"
