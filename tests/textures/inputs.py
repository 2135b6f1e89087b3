"""Texels and coordinates. NumPy keeps RandomState's numbers the same in every version."""

import numpy as np

EXTREMES = [0, np.inf, np.nan, 1e-45, 1e-38, 1e-30, 1e-7, 0.5, 1 - 2**-24, 1, 2, 32768.3, 65536.25]
EXTREMES += [8388607.5, 16777215, 1e9, 3e9, 1e20, 3e38]


class Inputs(np.random.RandomState):
    def texels(self, dtype, shape, kind="plain"):
        """`kind` is plain, wide (in magnitude), tiny or odd."""
        dtype = np.dtype(dtype)
        if dtype.kind != "f":
            values, limits = self.words(shape).astype(dtype), np.iinfo(dtype)
            edges = self.choice([limits.min, limits.min + 1, limits.max, 0, 1], shape)
            return np.where(self.rand(*shape) < 0.6 * (kind == "odd"), edges, values).astype(dtype)
        bits, bias = (23, 127) if dtype.itemsize == 4 else (10, 15)
        exponents = {
            "plain": range(bias - 7, bias + 8),
            "wide": range(max(bias - 30, 0), bias + min(bias, 30)),
            "tiny": range(4),
            "odd": [0, 0, 0, 1, bias, bias, bias, bias + 1, 2 * bias, 2 * bias, 2 * bias + 1],
        }[kind]
        fractions = self.randint(0, 1 << bits, shape)
        if kind == "odd":
            edges = self.choice([0, 0, 0, 1, (1 << bits) - 1], shape)
            fractions = np.where(self.rand(*shape) < 0.7, edges, fractions)
        signs = self.randint(0, 2, shape).astype(np.int64) << (8 * dtype.itemsize - 1)
        whole = signs | self.choice(exponents, shape) << bits | fractions
        return whole.astype(f"u{dtype.itemsize}").view(dtype)

    def words(self, shape):
        return self.randint(0, 2**32, shape, dtype=np.int64)

    def near(self, values):
        """Floats within three units of these."""
        steps = self.randint(-3, 4, len(values)).astype("i4")
        return (values.astype("f4").view("i4") + steps).view("f4")

    def coordinates(self, size, normalized=False, each=100):
        """Mostly inside, with many where a weight or a texel changes."""
        scale = size if normalized else 1
        parts = [
            EXTREMES + [-x for x in EXTREMES],
            self.rand(2 * each) * size / scale,
            (self.randint(0, size, each) + self.choice([0.5, 0.504, 0.496], each)) / scale,
            (self.rand(each // 2) * 6 - 3) * size / scale,
            self.near((self.randint(-size * 64, size * 320, each) + 0.5) / 256 / scale),
            self.near(self.randint(-size, 2 * size, each // 2) / scale),
            (self.randint(-1, 3, each // 2) * size + self.rand(each // 2) * 3 - 1.5) / scale,
            np.ldexp(self.rand(each // 4) * 2 - 1, self.randint(-30, 34, each // 4)),
        ]
        return self.permutation(np.concatenate([np.asarray(part, "f4") for part in parts]))

    def points(self, shape, normalized=False, each=100):
        """Four columns."""
        return pad([self.coordinates(size, normalized, each) for size in shape[::-1]])

    def indices(self, shape, count=100):
        """Four columns of integers, inside and out."""
        far = [2**31 - 1, -(2**31), 65537, -65535, 2**27, 2**30 + 1]
        columns = [np.append(self.randint(-2, size + 2, count - len(far)), far) for size in shape]
        return pad([self.permutation(column) for column in columns[::-1]])


def pad(columns):
    return columns + [np.zeros(len(columns[0]), int)] * (4 - len(columns))
