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
    **options: Unpack[LoadOptions],
) -> bytes:
    """Compile and link ahead of time. `arch` is "sm_90" or 90, or for a fatbin a list of such.

    `progress` is called on this thread with the steps done and the steps in all, as they change.
    """
    chips = [arch] if isinstance(arch, str | int) else arch or []
    archs = ",".join(f"sm_{chip}" if isinstance(chip, int) else chip for chip in chips) or None
    counters = array("I", [0, 0])

    def run() -> bytes:
        return _core.compile(sources, archs, output, counters, **options)

    if progress is None:
        return run()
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
