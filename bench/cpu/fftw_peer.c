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
  /* A grid of fewer dimensions has sides of 1 first. A row runs along z, and takes `pitch` points. */
  int nx, ny, nz, pitch, threads;
  real *psi, *potential;
  /* exp(rate K dt/2) and exp(rate K dt) along each axis, with 1/N folded in. */
  real *half[3], *full[3];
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

/* Where rows are padded, so are planes, by one row. */
static int stored_rows(const Peer *peer) { return peer->ny + (peer->nx > 1 && peer->pitch > peer->nz); }

static real *row_of(const Peer *peer, int row) {
  return peer->psi + (size_t)2 * (row / peer->ny * stored_rows(peer) + row % peer->ny) * peer->pitch;
}

static FFTW(plan) plan(const Peer *peer, int sign) {
  int sides[3] = {peer->nx, peer->ny, peer->nz}, stored[3] = {peer->nx, stored_rows(peer), peer->pitch};
  FFTW(complex) *psi = (FFTW(complex) *)peer->psi;
  return FFTW(plan_many_dft)(3, sides, 1, psi, stored, 1, 0, psi, stored, 1, 0, sign, FFTW_MEASURE);
}

Peer *peer_new(int nx, int ny, int nz, int padding, int threads, double dx, double exponent_re,
               double exponent_im, const real *potential) {
  Peer *peer = malloc(sizeof *peer);
  *peer = (Peer){nx, ny, nz, nz + padding, threads, .turn = exponent_im, .damping = exponent_re};
  peer->psi = FFTW(alloc_real)((size_t)2 * nx * stored_rows(peer) * peer->pitch);
  peer->potential = FFTW(alloc_real)((size_t)nx * ny * nz);
  memcpy(peer->potential, potential, sizeof(real) * nx * ny * nz);
  for (int axis = 0; axis < 3; axis++) {
    int side = (int[]){nx, ny, nz}[axis];
    double complex exponent = exponent_re + I * exponent_im;
    peer->half[axis] = kinetic_factors(side, dx, exponent / 2);
    peer->full[axis] = kinetic_factors(side, dx, exponent);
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
  FFTW(free)(peer->psi);
  FFTW(free)(peer->potential);
  for (int axis = 0; axis < 3; axis++) FFTW(free)(peer->half[axis]), FFTW(free)(peer->full[axis]);
  free(peer);
}

/* Returns the sum of |psi|^2 after it, if `summed`. */
static inline __attribute__((always_inline)) double kinetic(Peer *peer, real *const factors[3], int summed) {
  double sum = 0;
  FFTW(execute)(peer->forward);
#pragma omp parallel for num_threads(peer->threads) reduction(+ : sum)
  for (int index = 0; index < peer->nx * peer->ny; index++) {
    real *restrict row = row_of(peer, index);
    const real *x = factors[0] + index / peer->ny * 2, *y = factors[1] + index % peer->ny * 2;
    const real *restrict z = factors[2], xy_re = x[0] * y[0] - x[1] * y[1], xy_im = x[0] * y[1] + x[1] * y[0];
    for (int i = 0; i < peer->nz; i++) {
      real re = xy_re * z[2 * i] - xy_im * z[2 * i + 1], im = xy_re * z[2 * i + 1] + xy_im * z[2 * i];
      real psi_re = row[2 * i], psi_im = row[2 * i + 1];
      row[2 * i] = psi_re * re - psi_im * im;
      row[2 * i + 1] = psi_re * im + psi_im * re;
    }
    for (int i = 0; summed && i < 2 * peer->nz; i++) sum += row[i] * row[i];
  }
  FFTW(execute)(peer->inverse);
  return sum * peer->nx * peer->ny * peer->nz;
}

/* One row of the local step. Returns the row's sum of |psi|^2 after it, if `cooled`. */
static inline __attribute__((always_inline)) real
local_row(const Peer *peer, real *restrict row, const real *restrict potential, real gain, int cooled) {
  const real turn = peer->turn, damping = peer->damping;
  real sum = 0;
  for (int i = 0; i < peer->nz; i++) {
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
  for (int index = 0; index < peer->nx * peer->ny; index++) {
    real *row = row_of(peer, index);
    const real *potential = peer->potential + (size_t)index * peer->nz;
    sum += peer->damping ? local_row(peer, row, potential, gain, 1) : local_row(peer, row, potential, 1, 0);
  }
  return sum;
}

/* The local step in imaginary time, of the field times `gain`. */
static void damp(Peer *peer, real gain) {
  const real damping = peer->damping;
#pragma omp parallel for num_threads(peer->threads)
  for (int index = 0; index < peer->nx * peer->ny; index++) {
    real *restrict row = row_of(peer, index);
    const real *restrict potential = peer->potential + (size_t)index * peer->nz;
    for (int i = 0; i < peer->nz; i++) {
      real re = gain * row[2 * i], im = gain * row[2 * i + 1], energy = potential[i] + re * re + im * im, size = 1;
#pragma GCC unroll 16
      for (int n = EXP_TERMS - 1; n > 0; n--) size = 1 + size * energy * damping * (real)(1.0 / n);
      row[2 * i] = re * size;
      row[2 * i + 1] = im * size;
    }
  }
}

/* Steps `psi` in place, and returns the seconds of all but the opening half step. */
double peer_run(Peer *peer, real *psi, double norm, int steps) {
  size_t row = (size_t)2 * peer->nz;
  int rows = peer->nx * peer->ny;
  for (int i = 0; i < rows; i++) memcpy(row_of(peer, i), psi + i * row, row * sizeof(real));
  kinetic(peer, peer->half, 0);
  double start = omp_get_wtime(), sum = norm;
  for (int step = 1; step <= steps; step++) {
    real *const *factors = step < steps ? peer->full : peer->half;
    if (peer->turn == 0) {
      damp(peer, sqrt(norm / sum));
      sum = kinetic(peer, factors, 1);
    } else {
      sum = local(peer, peer->damping ? sqrt(norm / sum) : 1);
      kinetic(peer, factors, 0);
    }
  }
  double seconds = omp_get_wtime() - start;
  for (int i = 0; i < rows; i++) memcpy(psi + i * row, row_of(peer, i), row * sizeof(real));
  return seconds;
}
