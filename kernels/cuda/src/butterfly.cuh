// Short discrete Fourier transforms, in registers and in natural order.
#pragma once

#include "complex.cuh"

// cos(2 pi k / 16).
__device__ constexpr double cosine_16(int k) {
  constexpr double quadrant[] = {1, 0.9238795325112867, 0.7071067811865476, 0.3826834323650898, 0};
  k = k % 16 > 8 ? 16 - k % 16 : k % 16;
  return k > 4 ? -quadrant[8 - k] : quadrant[k];
}

// value * exp(-2 pi i K / N), where N is 9 or divides 16.
template <int K, int N>
INLINE Complex rotated(Complex value) {
  if constexpr (K == 0) {
    return value;
  } else if constexpr (4 * K == N) {
    return times_minus_i(value);
  } else if constexpr (N == 9) {
    static_assert(K == 1 || K == 2 || K == 4);
    if (K == 1) return value * Complex{Real(0.766044443118978), Real(-0.6427876096865394)};
    if (K == 2) return value * Complex{Real(0.17364817766693036), Real(-0.984807753012208)};
    return value * Complex{Real(-0.9396926207859084), Real(-0.3420201433256687)};
  } else {
    constexpr Real re = cosine_16(16 / N * K), im = cosine_16(16 / N * K + 4);
    return value * Complex{re, im};
  }
}

// The twiddles between the two halves of a P by Q transform.
template <int P, int Q, int INDEX = 0>
INLINE void twist(Complex (&values)[P][Q]) {
  if constexpr (INDEX < P * Q) {
    constexpr int p = INDEX / Q, q = INDEX % Q;
    values[p][q] = rotated<p * q, P * Q>(values[p][q]);
    twist<P, Q, INDEX + 1>(values);
  }
}

INLINE void butterfly(Complex (&)[1]) {}

INLINE void butterfly(Complex (&v)[2]) {
  const Complex difference = v[0] - v[1];
  v[0] = v[0] + v[1];
  v[1] = difference;
}

INLINE void butterfly(Complex (&v)[3]) {
  const Complex sum = v[1] + v[2];
  const Complex even = v[0] - sum * Real(0.5);
  const Complex odd = times_minus_i(v[1] - v[2]) * Real(0.8660254037844386);
  v[0] = v[0] + sum;
  v[1] = even + odd;
  v[2] = even - odd;
}

INLINE void butterfly(Complex (&v)[5]) {
  constexpr Real cos_1 = 0.30901699437494745, cos_2 = -0.8090169943749475;
  constexpr Real sin_1 = 0.9510565162951535, sin_2 = 0.5877852522924731;
  const Complex sum_1 = v[1] + v[4], difference_1 = times_minus_i(v[1] - v[4]);
  const Complex sum_2 = v[2] + v[3], difference_2 = times_minus_i(v[2] - v[3]);
  const Complex even_1 = v[0] + sum_1 * cos_1 + sum_2 * cos_2;
  const Complex even_2 = v[0] + sum_1 * cos_2 + sum_2 * cos_1;
  const Complex odd_1 = difference_1 * sin_1 + difference_2 * sin_2;
  const Complex odd_2 = difference_1 * sin_2 - difference_2 * sin_1;
  v[0] = v[0] + sum_1 + sum_2;
  v[1] = even_1 + odd_1;
  v[2] = even_2 + odd_2;
  v[3] = even_2 - odd_2;
  v[4] = even_1 - odd_1;
}

// A composite length, as P by Q. Coprime factors need no twiddles (Good and Thomas).
template <int N>
INLINE void butterfly(Complex (&values)[N]) {
  constexpr int P = N % 4 == 0 && N > 4 ? 4 : N % 2 == 0 ? 2 : 3, Q = N / P;
  constexpr bool coprime = P == 3 ? Q % 3 != 0 : Q % 2 != 0;
  Complex rows[P][Q];
#pragma unroll
  for (int q = 0; q < Q; q++) {
    Complex column[P];
#pragma unroll
    for (int p = 0; p < P; p++) column[p] = values[coprime ? (Q * p + P * q) % N : Q * p + q];
    butterfly(column);
#pragma unroll
    for (int p = 0; p < P; p++) rows[p][q] = column[p];
  }
  if constexpr (!coprime) twist(rows);
#pragma unroll
  for (int p = 0; p < P; p++) butterfly(rows[p]);
#pragma unroll
  for (int k = 0; k < N; k++) values[k] = rows[k % P][coprime ? k % Q : k / P];
}

// Between two of these a transform is N times its inverse. It only renames registers.
template <int N>
INLINE void swap_parts(Complex (&values)[N]) {
#pragma unroll
  for (int k = 0; k < N; k++) values[k] = {values[k].im, values[k].re};
}

template <int N>
INLINE void inverse_butterfly(Complex (&values)[N]) {
  swap_parts(values);
  butterfly(values);
  swap_parts(values);
}
