// Numbers in the module's precision, and the way that a kernel is declared.
#pragma once

#if PRECISION == 32
using Real = float;
#else
using Real = double;
#endif

#define INLINE __device__ __forceinline__
#define JOIN_EXPANDED(name, bits) name##_f##bits
#define JOIN(name, bits) JOIN_EXPANDED(name, bits)

// Every kernel takes one structure, and all its shared memory is dynamic. The stand-in driver has
// its own forms of these two definitions.
#ifdef __CUDACC_RTC__
#define KERNEL(name, threads, blocks, Arguments, body)                              \
  extern "C" __global__ void __launch_bounds__(threads, blocks)                     \
      JOIN(name, PRECISION)(const Arguments arguments) {                            \
    body(arguments);                                                                \
  }

extern __shared__ __align__(16) char block_memory[];
INLINE char* shared_memory() { return block_memory; }
#endif

constexpr double PI = 3.141592653589793;

struct alignas(2 * sizeof(Real)) Complex {
  Real re, im;
};

INLINE Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
INLINE Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
INLINE Complex operator*(Complex a, Real b) { return {a.re * b, a.im * b}; }
INLINE Complex operator*(Complex a, Complex b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
INLINE Complex conjugate(Complex a) { return {a.re, -a.im}; }
INLINE Complex times_minus_i(Complex a) { return {a.im, -a.re}; }
INLINE Real density(Complex a) { return a.re * a.re + a.im * a.im; }

// exp(i pi half_turns). In these units the range reduction is exact, and has no slow path.
INLINE Complex unit(Real half_turns) {
  Complex value;
#if PRECISION == 32
  sincospif(half_turns, &value.im, &value.re);
#else
  sincospi(half_turns, &value.im, &value.re);
#endif
  return value;
}

// The complex number decay + i pi half_turns.
struct Exponent {
  Real decay, half_turns;
};

// gain * exp(exponent * value).
INLINE Complex evolution(Exponent exponent, Real value, Real gain) {
  if (exponent.decay != 0) gain *= exp(exponent.decay * value);
  return unit(exponent.half_turns * value) * gain;
}
