// Transforms whose modes are shifted: y[k] = sum of x[j] exp(-2 pi i j (k + shift) / N).
// The shift stands for the twiddles between two stages. kernels/src/cuda/layout.rs tabulates them.
#pragma once

#include "butterfly.cuh"

__device__ constexpr bool is_power_of_two(int n) { return (n & (n - 1)) == 0; }

// a + w b and a - w b, in six multiply-adds where a product and two sums take eight instructions.
INLINE void cross(Complex a, Complex w, Complex b, Complex& sum, Complex& difference) {
  sum = {fma(w.re, b.re, fma(-w.im, b.im, a.re)), fma(w.re, b.im, fma(w.im, b.re, a.im))};
  difference = {fma(Real(2), a.re, -sum.re), fma(Real(2), a.im, -sum.im)};
}

// A power of two has a quarter turn of factors for each halving, and any other one for each leg.
__device__ constexpr int twist_factors(int n) { return is_power_of_two(n) ? n / 2 : n - 1; }

// The factors of one shift.
template <int N>
struct Twist {
  static constexpr int COUNT = twist_factors(N);
  // Whether there are registers to load them before a barrier, so that the two waits overlap.
  static constexpr bool EARLY = COUNT < 12;
  Complex turns[COUNT];

  INLINE void load(const Complex* table, int stride) {
#pragma unroll
    for (int index = 0; index < COUNT; index++) turns[index] = table[index * stride];
  }

  template <int LENGTH>
  INLINE void forward(Complex (&values)[LENGTH]) const {
    if constexpr (!is_power_of_two(N)) {
#pragma unroll
      for (int leg = 1; leg < N; leg++) values[leg] = values[leg] * turns[leg - 1];
      butterfly(values);
    } else if constexpr (LENGTH > 1) {
      constexpr int HALF = LENGTH / 2, QUARTER = LENGTH / 4;
      Complex even[HALF], odd[HALF];
#pragma unroll
      for (int k = 0; k < HALF; k++) even[k] = values[2 * k], odd[k] = values[2 * k + 1];
      forward(even);
      forward(odd);
#pragma unroll
      for (int k = 0; k < HALF; k++) {
        const Complex turn = k < QUARTER || k == 0 ? turns[QUARTER + k] : times_minus_i(turns[k]);
        cross(even[k], turn, odd[k], values[k], values[k + HALF]);
      }
    }
  }

  INLINE void inverse(Complex (&values)[N]) const {
    swap_parts(values);
    forward(values);
    swap_parts(values);
  }
};
