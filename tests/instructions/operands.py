"""Seeded operands: every pair of the main edge values, then rarer edges, then random values.

The kinds of value:

    pred, s32, f32, e4m3_8, f16x2   one of that type
    noise64                         random bits
    count32                         a shift or a bit position
    angle32                         within the range where sin and cos have a bound
    tame_f32                        of like size, so that sums show how a matrix product rounds
    ordered32, unordered32, wide32  the metadata of a sparse matrix; the last is for tf32
"""

import functools
import re
import zlib

import numpy as np
from form import THREADS

U = np.uint64
MAIN = 24
FLOATS = {
    "f16": (5, 10),
    "bf16": (8, 7),
    "f32": (8, 23),
    "f64": (11, 52),
    "e4m3_8": (4, 3),
    "e5m2_8": (5, 2),
}
ORDERED = [low | high << 2 for high in range(4) for low in range(high)]
METADATA = {
    "ordered32": ORDERED,
    "unordered32": ORDERED + [nibble >> 2 | nibble % 4 << 2 for nibble in ORDERED],
    "wide32": [0b0100, 0b1110],
}


def noise(*key):
    """SplitMix64, since NumPy's own streams may change from one release to the next."""
    x = (np.arange(THREADS, dtype=U) + U(zlib.crc32(repr(key).encode()) << 16)) * U(
        0x9E3779B97F4A7C15
    )
    x = (x ^ (x >> U(30))) * U(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> U(27))) * U(0x94D049BB133111EB)
    return x ^ (x >> U(31))


def pick(choices, *key):
    """For each thread, its value in one of several rows."""
    return np.choose((noise("pick", key) % U(len(choices))).astype(int), choices)


def integer_edges(width):
    top, half = 1 << width - 1, 1 << width // 2
    main = [0, 1, 2, 3, 7, -1, -2, -7, top, top - 1, top + 1, top >> 1, half, half - 1, -half]
    main += [half >> 1, 0x7F, 0x80, 0xFF, 0x7FFFFF, 0x800000, 0x80FF7F0180FF7F01]
    main += [0x5555555555555555, 0x7FFF80007FFF8000]
    rare = [s * ((1 << n) + d) for n in range(width) for d in (-1, 0, 1) for s in (1, -1)]
    # Halfway between two floats of each precision.
    ties = [((1 << p) + odd << n) + d for p in (8, 11, 24, 53) for odd in (1, 3)
            for n in (0, max(0, width - p - 2)) for d in (0, 1)]  # fmt: skip
    return [value % (1 << width) for value in main + ties + rare + [65519, 65520]]


def float_edges(e, m):
    sign, one, unit = 1 << e + m, (1 << e - 1) - 1 << m, 1 << m
    inf, half = sign - unit, unit >> 1
    signed = [0, 1, unit - 1, unit, one, inf - 1, inf, one + half]
    main = signed + [sign | value for value in signed]
    main += [inf | half | 1, sign | inf | 2, one + 1, one - 1, one - unit, one + unit + half]
    main += [one - (m + 1 << m), inf - unit]
    powers = [-150, -149, -134, -133, -127, -126, -25, -24, -17, -16, -15, -14, -10, -9, -7, -6]
    powers += [-1, 0, 1, 7, 8, 15, 16, 23, 31, 32, 52, 63, 64, 126, 127, 128]
    rare = [one + (p << m) + d for p in powers for d in (-1, 0, 1, half)]
    # Halfway below the powers at which narrower formats overflow or stop being subnormal.
    for p, kept in (
        (16, 11),
        (128, 8),
        (128, 11),
        (128, 24),
        (9, 3),
        (16, 3),
        (-14, 11),
        (-126, 24),
    ):
        rare += [one + (p << m) - (unit >> kept) + d for d in (-1, 0, 1)]
    rare = [value for value in rare if 0 < value < inf] + [inf | 1, inf | half, sign - 1, half]
    return main + rare + [sign | value for value in rare]


def random_floats(e, m, spread, key):
    """Few significant bits make ties, and close exponents make carries and cancellation."""
    bias = (1 << e - 1) - 1
    spread = min(spread, bias)
    exponent = noise("exponent", key) % U(2 * spread + 1) + U(bias - spread)
    fraction = noise("fraction", key) >> U(64 - m)
    cut = noise("cut", key) % U(m)
    fraction = pick([fraction, fraction >> cut << cut], "short", key)
    return noise("sign", key) >> U(63) << U(e + m) | exponent << U(m) | fraction


def edges_and_random(kind, key):
    raw = noise("raw", key)
    if kind == "count32":
        main = [0, 1, 2, 4, 7, 8, 15, 16, 17, 24, 30, 31, 32, 33, 40, 63, 64, 65, 255, 256, 260]
        return [*main, 1 << 16, 1 << 31, 2**32 - 1], pick([raw % U(33), raw % U(70)], key)
    if kind in FLOATS:
        e, m = FLOATS[kind]
        rows = [random_floats(e, m, spread, (spread, key)) for spread in (1, 9, 66)]
        tiny = raw >> U(62 - m) | raw << U(63) >> U(63 - e - m)
        return float_edges(e, m), pick([*rows, raw >> U(63 - e - m), tiny], key)
    width = int(kind[1:])
    small = raw >> noise("shift", key) % U(width) + U(64 - width)
    return integer_edges(width), pick([raw, small, ~small], key) & U((1 << width) - 1)


@functools.cache
def values(kind, position, alone, seed):
    """One operand for every thread. An operand that is `alone` has no pairs to go through."""
    key = (kind, position, seed)
    if packed := re.fullmatch(r"(.*?(\d+))x(\d+)", kind):
        part, width, count = packed[1], int(packed[2]), int(packed[3])
        rows = [values(part, position + 100 * i, alone and not i, seed) for i in range(count)]
        return sum(row << U(i * width) for i, row in enumerate(rows))
    if kind == "pred":
        return noise(key) >> U(63)
    if kind == "noise64":
        return noise(key)
    if kind in METADATA:
        return sum(pick(np.array(METADATA[kind], U), i, key) << U(4 * i) for i in range(8))
    if kind == "angle32":
        row = random_floats(8, 23, 3, key) - U(3 << 23)
        row[:8] = [0, 1 << 31, 1, 0x807FFFFF, 0x7F800000, 0xFF800000, 0x7FC00001, 0x40490FDB]
        return row
    if kind.startswith("tame_"):
        row = random_floats(*FLOATS[kind[5:]], 4, key)
        # The last warps mix in tiny values, then edge values.
        e, m = FLOATS[kind[5:]]
        row[-256:-128] &= U((1 << e + m) | (4 << m) - 1) if position % 3 else ~U(0)
        edges = np.array(float_edges(e, m)[:MAIN], U)[noise("edge", key) % U(MAIN)]
        odd = (noise("odd", key) % U(24) == 0) & (np.arange(THREADS) >= THREADS - 128)
        return np.where(odd, edges, row)
    edges, row = edges_and_random(kind, key)
    edges, thread, pairs = np.array(edges, U), np.arange(THREADS), MAIN * MAIN
    if alone:
        row[: len(edges)] = edges
        return row
    main = [thread // MAIN, thread % MAIN, noise("main", key) % U(MAIN)][min(position, 2)]
    row[:pairs] = edges[main[:pairs]]
    row[pairs : pairs + 96] = edges[noise("rare", key)[:96] % U(len(edges))]
    return row


def inputs(form, seed):
    alone = len(form.inputs) == 1
    return np.stack([values(kind, i, alone, seed) for i, kind in enumerate(form.inputs)])
