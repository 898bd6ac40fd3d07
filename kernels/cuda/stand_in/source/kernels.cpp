// The CUDA source as host code, for the sanitizers. It is built once for each PRECISION.
#include <math.h>
#include <stdlib.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "builtins.h"

#define __device__
#define __forceinline__ inline
#define __syncthreads() barrier(__COUNTER__)
#define __shfl_xor_sync(mask, value, distance) shuffle_xor(value, distance)
#define __builtin_assume(fact)
#define __float_as_uint std::bit_cast<unsigned>
#define __uint_as_float std::bit_cast<float>
#define __ffs __builtin_ffs
#define __umulhi(a, b) unsigned((unsigned long long)unsigned(a) * unsigned(b) >> 32)

#define QUOTE_EXPANDED(name) #name
#define QUOTE(name) QUOTE_EXPANDED(name)
#define KERNEL(name, threads, blocks, Arguments, body)                                         \
  const bool JOIN(name, PRECISION) =                                                           \
      register_kernel(QUOTE(JOIN(name, PRECISION)), sizeof(Arguments), [](const char* bytes) { \
        Arguments arguments;                                                                   \
        std::memcpy(&arguments, bytes, sizeof arguments);                                      \
        body(arguments);                                                                       \
      });

namespace {

using std::min;

void sincospi(double half_turns, double* sine, double* cosine) {
  const double angle = M_PI * remainder(half_turns, 2);
  *sine = sin(angle);
  *cosine = cos(angle);
}

template <class Real>
Real power_of_two(Real exponent) {
  return exp2(exponent);
}

#include "../../src/fields.cu"
#include "../../src/fused.cu"
#include "../../src/tables.cu"
#include "../../src/tiled.cu"

FUSED_KERNEL(32)
FUSED_KERNEL(64)
FUSED_KERNEL(128)
FUSED_KERNEL(256)
FUSED_KERNEL(512)
FUSED_KERNEL(1024)
FUSED_KERNEL(2048)
FUSED_KERNEL(4096)
MIXED_KERNEL
PLAIN_KERNEL
TABLE_KERNELS
FIELD_KERNELS

}  // namespace
