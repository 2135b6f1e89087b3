#pragma once
#include <ptxrt-forward.h>
#include <cuda/std/limits>
namespace std {
__USE(numeric_limits) __USE(float_round_style) __USE(round_indeterminate) __USE(round_toward_zero)
__USE(round_to_nearest) __USE(round_toward_infinity) __USE(round_toward_neg_infinity)
__USE(float_denorm_style)
}
