// Stores 0, or the line of a check that fails.
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <limits>
#include <numeric>
#include <optional>
#include <ratio>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#if __cplusplus >= 202002L
#include <bit>
#include <concepts>
#include <span>
#endif

#include <cuda/std/cmath>
#include <cuda/std/cstdint>
#include <cuda_fp16.h>

struct Fixed {};
namespace std {
template <> struct numeric_limits<Fixed> { static constexpr int digits = 3; };
} // namespace std

using namespace std;

#define CHECK(...) *out = (__VA_ARGS__) ? *out : __LINE__

template <class T, enable_if_t<is_floating_point<T>::value, int> = 0> __device__ T twice(T &&x) {
    return forward<T>(x) * 2;
}

__global__ void k(int *out) {
    const int two = *out + 2;
    CHECK(sqrtf(two * 2.f) == 2 && sqrt(two * 2) == 2 && cuda::std::sqrt(two * 2) == 2);
    CHECK(twice(move(1.5f)) == 3 && numeric_limits<int16_t>::lowest() == -32768);
    CHECK(std::min(two, 1) == 1 && max(two, 3) == 3 && std::max({1, two}) == 2);
    CHECK(numeric_limits<Fixed>::digits == 3 && to_integer<int>(byte(two) << 1) == 4);
    const array<int, 2> both = {{two, 5}};
    CHECK(both[1] == 5 && get<0>(both) == 2 && tuple_size<array<int, 2>>::value == 2);
    CHECK(make_pair(two, 1.f).first == 2 && get<1>(make_tuple(1, two)) == 2);
    CHECK(plus<int>()(two, 1) == 3 && complex<float>(1, two).imag() == 2 && kilo::num == 1000);
    const complex<float> z(3, two * 2);
    CHECK(abs(-two) == 2 && abs(z) > 4.9f && std::abs(z) < 5.1f && std::pow(z, 2).real() < -6.9f);
    auto [first, second] = pair<int, int>(two, 4);
    CHECK(first + second == 6 && clamp(9, 0, two) == 2 && is_same_v<decay_t<const int &>, int>);
    CHECK(gcd(two, 4) == 2 && *optional<int>(two) == 2 && variant<int, float>(1.f).index() == 1);
#if __cplusplus >= 202002L
    CHECK(integral<int> && bit_cast<float>(two << 29) == 2 && span(both).size() == 2);
#endif
}
