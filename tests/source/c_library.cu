// Stores 0, or the line of a check that fails. It needs no header of the toolkit.
#include <cassert>
#include <cfloat>
#include <cinttypes>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <math.h>
#include <new>
#include <stdbool.h>
#include <sys/types.h>
#include <time.h>
#include <vector>

#define CHECK(...) *out = (__VA_ARGS__) ? *out : __LINE__

struct Record {
    char tag;
    double values[3];
};
static_assert(offsetof(Record, values[1]) == 16, "");

#if UINT64_C(1) << 63 <= INT64_MAX || UINTPTR_MAX != SIZE_MAX || LONG_MAX < INT_MAX || CHAR_MIN > 0
#error the limits must work in conditions
#endif

__global__ void k(int *out) {
    const int two = *out + 2;
    const float x = two + 0.5f;
    CHECK(INT_LEAST8_MIN == -128 && UINT8_C(1) == 1 && sizeof(std::uint_least16_t) == 2);
    CHECK(sizeof(std::intmax_t) == 8 && std::uint_fast32_t(-1) > 0 && PTRDIFF_MAX == INT64_MAX);
    CHECK(FLT_DIG == 6 && DBL_MAX_EXP == 1024 && FLT_MIN_10_EXP == -37 && DBL_TRUE_MIN > 0);
    CHECK(std::lround(x) == 3 && std::llrint(x) == 2 && std::nearbyint(x) == 2);
    CHECK(std::nextafter(1.f, x) == 1 + FLT_EPSILON && std::fdim(x, 1.f) == 1.5f);
    CHECK(sizeof std::sqrt(x) == 4 && sizeof std::sqrt(two) == 8 && sqrt(two * 8) == 4);
    CHECK(sizeof std::pow(x, x) == 4 && sizeof std::pow(x, 2.0) == 8 && pow(two, 3) == 8);
    CHECK(std::fmax(x, 0) == x && fmin(x, 3.0) == x && std::floor(two) == 2 && fmod(x, 2) == .5);
    CHECK(std::abs(-x) == x && std::abs(-two) == 2 && std::abs(-5000000000LL) == 5000000000LL);
    CHECK(std::isinf(INFINITY) && std::isnan(NAN) && std::isfinite(two) && HUGE_VAL > DBL_MAX);
    CHECK(std::ilogb(x) == 1 && std::scalbn(x, 1) == 5 && std::remainder(x, 2.f) == .5f);
    CHECK(std::fma(x, x, x) == 8.75f && int(M_PI * M_SQRT2) == 4);
    CHECK(max(int64_t(-two), -1L) == -1 && min(uint64_t(two), sizeof x) == 2);
    uint copy = 0;
    std::memcpy(&copy, &two, sizeof copy);
    CHECK(*new (&copy) uint(copy + 1) == 3 && sizeof(ssize_t) == 8);
    if (*out)
        std::printf("%" PRId64 "\n", int64_t(*out));
}
