// A pass over lines whose length is a power of two from 32 to 4096.
//
// Each thread keeps 16 points in registers, spread evenly along its line. A Stockham transform
// leaves the modes spread in the same way, so shared memory is needed only between its stages.
#include "butterfly.cuh"
#include "local.cuh"

constexpr int HELD = 16;

// One spare slot in 17 spreads the stores of a stage over all the banks.
INLINE unsigned padded(unsigned point) { return point + point / HELD; }

// The padded place of point `first + offset`, in a form whose offset is a constant of the code.
// It needs `first % HELD + offset % HELD < HELD`.
INLINE Complex& slot(Complex* line, int first, int offset) {
  return (line + padded(first))[padded(offset)];
}

// The stages from the one that joins transforms of length DONE.
template <int SIDE, int DONE = 1>
INLINE void transform(Complex (&held)[HELD], Complex* line, const Complex* twiddles,
                      unsigned place) {
  constexpr int THREADS = SIDE / HELD, RADIX = SIDE / DONE < HELD ? SIDE / DONE : HELD;
  constexpr int BUTTERFLIES = HELD / RADIX;
#pragma unroll
  for (int which = 0; which < BUTTERFLIES; which++) {
    const Complex* own_twiddles = twiddles + place % DONE + which * THREADS;
    Complex legs[RADIX];
#pragma unroll
    for (int leg = 0; leg < RADIX; leg++) {
      legs[leg] = held[which + leg * BUTTERFLIES];
      if (DONE > 1 && leg > 0) legs[leg] = legs[leg] * own_twiddles[leg * DONE];
    }
    butterfly(legs);
#pragma unroll
    for (int leg = 0; leg < RADIX; leg++) held[which + leg * BUTTERFLIES] = legs[leg];
  }
  if constexpr (DONE * RADIX < SIDE) {
    const int first = place / DONE * DONE * HELD + place % DONE;
    __syncthreads();
#pragma unroll
    for (int index = 0; index < HELD; index++) slot(line, first, index * DONE) = held[index];
    __syncthreads();
#pragma unroll
    for (int index = 0; index < HELD; index++) held[index] = slot(line, place, index * THREADS);
    transform<SIDE, DONE * RADIX>(held, line, twiddles + DONE * RADIX, place);
  }
}

// Where a thread works.
template <int SIDE>
struct Seat {
  static constexpr int THREADS = SIDE / HELD;
  int component, line, place;
  // The last block may have seats beyond the last line. They carry zeros.
  bool occupied;
  Complex* tile_line;

  INLINE explicit Seat(const Pass& pass) {
    const int shift = pass.plan.line_shift;
    const unsigned within = threadIdx.x & ((THREADS << shift) - 1);
    // Neighbouring threads take neighbouring addresses: along a row, or across columns.
    const bool rows = pass.lines.point_stride == 1;
    const int row = rows ? within / THREADS : within & ((1 << shift) - 1);
    place = rows ? within % THREADS : within >> shift;
    component = threadIdx.x != within;
    line = (blockIdx.x << shift) + row;
    occupied = line < pass.lines.count;
    line = min(line, pass.lines.count - 1);
    tile_line = shared_tile() + ((component << shift) + row) * pass.plan.pitch;
  }
};

// The common case never leaves its registers. Large blocks have only 64 to a thread, so their
// batches are short, and their many warps hide the loads instead.
template <int SIDE>
INLINE void step_in_registers(const LineStep& step, const Seat<SIDE>& seat, Complex (&held)[HELD],
                              Real (&sums)[2]) {
  constexpr int THREADS = SIDE / HELD, BATCH = SIDE >= 2048 ? 2 : 8;
#pragma unroll
  for (int start = 0; start < HELD; start += BATCH) {
    step.singles<BATCH>(seat.place + start * THREADS, THREADS, WHOLE_BATCH, held + start, sums);
  }
}

// Through shared memory, where the two components of a point meet. Double precision goes this way
// too, since its 16 exponentials written out would need more registers than there are.
template <int SIDE>
INLINE void step_in_tile(const LineStep& step, const Seat<SIDE>& seat, Complex (&held)[HELD],
                         Real (&sums)[2]) {
  constexpr int THREADS = SIDE / HELD;
#pragma unroll
  for (int index = 0; index < HELD; index++)
    slot(seat.tile_line, seat.place, index * THREADS) = held[index];
  __syncthreads();
  if (PRECISION == 32 || step.pass.lines.components == 2) {
    const int apart = step.pass.plan.pitch << step.pass.plan.line_shift;
    Complex* first = seat.tile_line - seat.component * apart;
#pragma unroll 1
    for (int point = seat.place + seat.component * THREADS; point < SIDE; point += 2 * THREADS) {
      step.pair(point, slot(first, point, 0), slot(first + apart, point, 0), sums);
    }
  } else {
#pragma unroll 1
    for (int point = seat.place; point < SIDE; point += 2 * THREADS) {
      Complex &first = slot(seat.tile_line, point, 0),
              &second = slot(seat.tile_line, point + THREADS, 0);
      Complex batch[] = {first, second};
      step.singles<2>(point, THREADS, WHOLE_BATCH, batch, sums);
      first = batch[0];
      second = batch[1];
    }
  }
  __syncthreads();
#pragma unroll
  for (int index = 0; index < HELD; index++)
    held[index] = slot(seat.tile_line, seat.place, index * THREADS);
}

template <int SIDE>
INLINE void fused_pass(const Pass& pass) {
  constexpr int THREADS = SIDE / HELD;
  const Seat<SIDE> seat(pass);
  const int stride = THREADS * pass.lines.point_stride;
  const int start = pass.lines.index(seat.component, seat.line, seat.place);
  Complex held[HELD] = {};
  if (seat.occupied) {
#pragma unroll
    for (int index = 0; index < HELD; index++) held[index] = pass.from[start + index * stride];
  }
  if (pass.local.drive) find_gains(pass);

  // Forward, inverse, forward, inverse: one copy of the transform, run four times. The inverse is
  // the conjugate of the transform of the conjugate.
#pragma unroll 1
  for (int round = 0; round < 4; round++) {
    const Spectral spectral = round < 2 ? pass.before : pass.after;
    const bool inverse = round % 2 == 1;
    if (round == 2 && pass.local.drive) {
      Real sums[2] = {0, 0};
      __syncthreads();
      const LineStep step(pass, seat.line);
      if (PRECISION == 32 && pass.lines.components == 1) {
        step_in_registers(step, seat, held, sums);
      } else {
        step_in_tile(step, seat, held, sums);
      }
      leave_partials(pass.next, pass.lines.components, sums[0], sums[1]);
    }
    if (inverse ? !spectral.factors.values : !spectral.forward) continue;
    if (inverse) {
      const Complex* factors = spectral.factors.of(seat.component, seat.line) + seat.place;
#pragma unroll
      for (int index = 0; index < HELD; index++) {
        held[index] = conjugate_product(held[index], factors[index * THREADS]);
      }
    }
    transform<SIDE>(held, seat.tile_line, pass.plan.twiddles, seat.place);
    if (inverse) {
#pragma unroll
      for (int index = 0; index < HELD; index++) held[index] = conjugate(held[index]);
    }
  }

  if (seat.occupied) {
#pragma unroll
    for (int index = 0; index < HELD; index++) pass.to[start + index * stride] = held[index];
  }
}

// The longest lines need large blocks, to hold enough columns to fill a 32-byte sector.
#define FUSED_THREADS(side) ((side >= 2048 ? 1024 : 512) * 32 / PRECISION)
#define FUSED_KERNEL(side) KERNEL(fused_##side, FUSED_THREADS(side), 1, Pass, fused_pass<side>)
