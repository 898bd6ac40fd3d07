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
// its own forms of these definitions.
#ifdef __CUDACC_RTC__
#define KERNEL(name, threads, blocks, Arguments, body)          \
  extern "C" __global__ void __launch_bounds__(threads, blocks) \
      JOIN(name, PRECISION)(const Arguments arguments) {        \
    body(arguments);                                            \
  }

extern __shared__ __align__(16) char block_memory[];
INLINE char* shared_memory() { return block_memory; }

// threadIdx.x, read anew. What follows from it is worked out again, and takes no register meanwhile.
INLINE unsigned fresh_thread() {
  unsigned thread;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
  return thread;
}

INLINE void prefetch(const void* place) {
  asm volatile("prefetch.global.L2 [%0];" : : "l"(__cvta_generic_to_global(place)));
}

// The instruction inside `expf`, with its 2 ulp, and exact at 0. Only denormal results are lost.
INLINE float power_of_two(float exponent) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(exponent));
  return exponent;
}
INLINE double power_of_two(double exponent) { return exp2(exponent); }
#endif

constexpr double PI = 3.141592653589793, LN_2 = 0.6931471805599453;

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

// size * exp(i pi half_turns). In these units the range reduction is exact, and has no slow path.
INLINE Complex polar(Real size, Real half_turns) {
#if PRECISION == 32
  // Reducing to a half turn leaves only a sign to choose, where `sincospif` also has to exchange
  // its two polynomials. These are within 1.3e-8 of the sine and the cosine.
  const float whole = rintf(half_turns), x = half_turns - whole, u = x * x;
  const float sine =
      3.1415927f + u * (-5.1677155f + u * (2.5501568f + u * (-0.5987162f + u * 0.078415394f)));
  const float cosine =
      -4.934802f + u * (4.058706f + u * (-1.3351711f + u * (0.23474216f - u * 0.024075987f)));
  // Adding 1.5 * 2^23 brings the units digit to the last bit.
  const unsigned sign = __float_as_uint(whole + 12582912.0f) << 31;
  size = __uint_as_float(__float_as_uint(size) ^ sign);
  return {size + size * u * cosine, size * x * sine};
#else
  Complex value;
  sincospi(half_turns, &value.im, &value.re);
  return value * size;
#endif
}

INLINE Complex unit(Real half_turns) { return polar(1, half_turns); }

// The complex number doublings ln 2 + i pi half_turns.
struct Exponent {
  Real doublings, half_turns;
};

// gain * exp(exponent * value).
INLINE Complex evolution(Exponent exponent, Real value, Real gain) {
  // In single precision the test would cost more than the power.
  if (PRECISION == 32 || exponent.doublings != 0) gain *= power_of_two(exponent.doublings * value);
  return polar(gain, exponent.half_turns * value);
}
