/* The split step in C with FFTW: measured plans, merged half steps, rows padded against cache
 * conflicts where that is faster, and pointwise loops that the compiler vectorises. */
#include <complex.h>
#include <fftw3.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#ifdef SINGLE
typedef float real;
#define FFTW(name) fftwf_##name
#define ROUND rintf
enum { TRIG_TERMS = 7, EXP_TERMS = 5 };
#else
typedef double real;
#define FFTW(name) fftw_##name
#define ROUND rint
enum { TRIG_TERMS = 11, EXP_TERMS = 8 };
#endif

typedef struct {
  int nx, ny, pitch, threads;
  real *psi, *potential;
  /* exp(rate K dt/2) and exp(rate K dt) along each axis, with 1/N folded in. */
  real *half[2], *full[2];
  real turn, damping;
  FFTW(plan) forward, inverse;
} Peer;

static real *kinetic_factors(int n, double dx, double complex exponent) {
  real *factors = FFTW(alloc_real)(2 * n);
  for (int i = 0; i < n; i++) {
    double k = 2 * M_PI * (2 * i < n ? i : i - n) / (n * dx);
    double complex factor = cexp(exponent * k * k / 2) / n;
    factors[2 * i] = creal(factor);
    factors[2 * i + 1] = cimag(factor);
  }
  return factors;
}

static FFTW(plan) plan(const Peer *peer, int sign) {
  int sides[2] = {peer->nx, peer->ny}, stored[2] = {peer->nx, peer->pitch};
  FFTW(complex) *psi = (FFTW(complex) *)peer->psi;
  return FFTW(plan_many_dft)(2, sides, 1, psi, stored, 1, 0, psi, stored, 1, 0, sign, FFTW_MEASURE);
}

Peer *peer_new(int nx, int ny, int padding, int threads, double dx, double exponent_re,
               double exponent_im, const real *potential) {
  Peer *peer = malloc(sizeof *peer);
  *peer = (Peer){nx, ny, ny + padding, threads, .turn = exponent_im, .damping = exponent_re};
  peer->psi = FFTW(alloc_real)((size_t)2 * nx * peer->pitch);
  peer->potential = FFTW(alloc_real)((size_t)nx * ny);
  memcpy(peer->potential, potential, sizeof(real) * nx * ny);
  for (int axis = 0; axis < 2; axis++) {
    double complex exponent = exponent_re + I * exponent_im;
    peer->half[axis] = kinetic_factors(axis ? ny : nx, dx, exponent / 2);
    peer->full[axis] = kinetic_factors(axis ? ny : nx, dx, exponent);
  }
  FFTW(init_threads)();
  FFTW(plan_with_nthreads)(threads);
  peer->forward = plan(peer, FFTW_FORWARD);
  peer->inverse = plan(peer, FFTW_BACKWARD);
  return peer;
}

void peer_free(Peer *peer) {
  FFTW(destroy_plan)(peer->forward);
  FFTW(destroy_plan)(peer->inverse);
  real *arrays[] = {peer->psi,     peer->potential, peer->half[0],
                    peer->half[1], peer->full[0],   peer->full[1]};
  for (int i = 0; i < 6; i++) FFTW(free)(arrays[i]);
  free(peer);
}

static void kinetic(Peer *peer, real *const factors[2]) {
  FFTW(execute)(peer->forward);
#pragma omp parallel for num_threads(peer->threads)
  for (int ix = 0; ix < peer->nx; ix++) {
    real *restrict row = peer->psi + (size_t)2 * ix * peer->pitch;
    const real *restrict y = factors[1], x_re = factors[0][2 * ix], x_im = factors[0][2 * ix + 1];
    for (int i = 0; i < peer->ny; i++) {
      real re = x_re * y[2 * i] - x_im * y[2 * i + 1], im = x_re * y[2 * i + 1] + x_im * y[2 * i];
      real psi_re = row[2 * i], psi_im = row[2 * i + 1];
      row[2 * i] = psi_re * re - psi_im * im;
      row[2 * i + 1] = psi_re * im + psi_im * re;
    }
  }
  FFTW(execute)(peer->inverse);
}

/* One row of the local step. Returns the row's sum of |psi|^2 after it, if `cooled`. */
static inline __attribute__((always_inline)) real
local_row(const Peer *peer, real *restrict row, const real *restrict potential, real gain, int cooled) {
  const real turn = peer->turn, damping = peer->damping;
  real sum = 0;
  for (int i = 0; i < peer->ny; i++) {
    real re = row[2 * i], im = row[2 * i + 1], energy = potential[i] + re * re + im * im;
    real half_turns = ROUND(energy * turn * (real)M_1_PI);
    real angle = energy * turn - half_turns * (real)M_PI, sine = 1, cosine = 1, size = 1;
#pragma GCC unroll 16
    for (int n = TRIG_TERMS - 1; n > 0; n--) {
      sine = 1 - sine * (angle * angle) * (real)(1.0 / (2 * n * (2 * n + 1)));
      cosine = 1 - cosine * (angle * angle) * (real)(1.0 / (2 * n * (2 * n - 1)));
    }
    /* The damping of one step is small, so its series needs no range reduction. */
#pragma GCC unroll 16
    for (int n = cooled ? EXP_TERMS - 1 : 0; n > 0; n--) size = 1 + size * energy * damping * (real)(1.0 / n);
    size *= (int)half_turns & 1 ? -gain : gain;
    cosine *= size;
    sine *= size * angle;
    row[2 * i] = re * cosine - im * sine;
    row[2 * i + 1] = re * sine + im * cosine;
    if (cooled) sum += row[2 * i] * row[2 * i] + row[2 * i + 1] * row[2 * i + 1];
  }
  return sum;
}

static double local(Peer *peer, real gain) {
  double sum = 0;
#pragma omp parallel for num_threads(peer->threads) reduction(+ : sum)
  for (int ix = 0; ix < peer->nx; ix++) {
    real *row = peer->psi + (size_t)2 * ix * peer->pitch;
    const real *potential = peer->potential + (size_t)ix * peer->ny;
    sum += peer->damping ? local_row(peer, row, potential, gain, 1) : local_row(peer, row, potential, 1, 0);
  }
  return sum;
}

/* Steps `psi` in place, and returns the seconds of all but the opening half step. */
double peer_run(Peer *peer, real *psi, double norm, int steps) {
  size_t row = (size_t)2 * peer->ny, pitch = (size_t)2 * peer->pitch;
  for (int ix = 0; ix < peer->nx; ix++) memcpy(peer->psi + ix * pitch, psi + ix * row, row * sizeof(real));
  kinetic(peer, peer->half);
  double start = omp_get_wtime(), sum = norm;
  for (int step = 1; step <= steps; step++) {
    sum = local(peer, peer->damping ? sqrt(norm / sum) : 1);
    kinetic(peer, step < steps ? peer->full : peer->half);
  }
  double seconds = omp_get_wtime() - start;
  for (int ix = 0; ix < peer->nx; ix++) memcpy(psi + ix * row, peer->psi + ix * pitch, row * sizeof(real));
  return seconds;
}
