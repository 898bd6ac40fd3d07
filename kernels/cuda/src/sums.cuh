// Sums in a fixed order, with no atomic operation. Each block leaves partial sums. If they are few,
// each block of the next step adds them for itself. If not, the kernel `total` adds them first.
#pragma once

#include "pass.cuh"

// The partial sums are added in so many shares, whatever the size of the block.
constexpr int ADDERS = 128;

// The start of every block's shared memory.
struct alignas(128) Header {
  Real gains[MAX_COMPONENTS];
};
static_assert(sizeof(Header) == 128, "HEADER_BYTES in arguments.rs");

INLINE Header& header() { return *reinterpret_cast<Header*>(shared_memory()); }
INLINE Complex* shared_tile() {
  return reinterpret_cast<Complex*>(shared_memory() + sizeof(Header));
}

// The sum over each run of `lanes` threads, which is a power of two. A whole warp calls this.
INLINE double add_lanes(double value, int lanes) {
#pragma unroll
  for (int distance = WARP / 2; distance > 0; distance /= 2) {
    if (distance < lanes) value += __shfl_xor_sync(0xffffffff, value, distance);
  }
  return value;
}

// The sums of a block's warps, in shared memory, as [warp][sum].
struct WarpSums {
  double* values;
  int sums;

  INLINE WarpSums(unsigned offset, int sums)
      : values(reinterpret_cast<double*>(shared_memory() + offset)), sums(sums) {}

  INLINE double* of_this_warp() const { return values + threadIdx.x / WARP * sums; }

  // A small block's thread may stand for several, of which `thread` is one.
  INLINE void add(int sum, double value, unsigned thread) const {
    value = add_lanes(value, WARP);
    if (thread % WARP == 0) values[thread / WARP * sums + sum] = value;
  }

  INLINE double total(int sum, int threads) const {
    double total = 0;
#pragma unroll 1
    for (int warp = 0; warp < threads / WARP; warp++) total += values[warp * sums + sum];
    return total;
  }
};

// One thread's share of a sum, of which there are `threads` shares.
INLINE double add_share(Partials partials, int sum, unsigned thread, int threads) {
  const double* values = partials.values + Offset(sum) * partials.blocks;
  double share = 0;
#pragma unroll 4
  for (int index = thread; index < partials.blocks; index += threads) share += values[index];
  return share;
}

// `Norms::tally` and then `Norms::gains` of kernels/src/device/norms.rs. The whole block calls
// this, and may read the header's gains after its next barrier.
INLINE void tally(const Tally& job, unsigned warp_sums) {
  const WarpSums warps(warp_sums, job.partials.sums);
#pragma unroll 1
  for (unsigned adder = threadIdx.x; adder < ADDERS; adder += blockDim.x) {
#pragma unroll 1
    for (int sum = 0; sum < warps.sums; sum++) {
      warps.add(sum, add_share(job.partials, sum, adder, ADDERS), adder);
    }
  }
  __syncthreads();
  const int own = threadIdx.x, count = job.components;
  if (own >= count) return;
  const auto for_each_member = [&](auto visit) {
#pragma unroll 1
    for (int other = 0; other < count; other++) {
      if (((job.groups >> 4 * other ^ job.groups >> 4 * own) & 15) == 0) visit(other);
    }
  };
  bool follows = true;
  double ratio = 1;
  if (warps.sums > count) {
    double target = 0, unchanged = 0, change = 0;
    for_each_member([&](int member) {
      target += job.from->targets[member];
      unchanged += warps.total(count + member, ADDERS);
      change += warps.total(2 * count + member, ADDERS);
    });
    follows = target > 0 && unchanged > 0;
    ratio += change / unchanged;
  }
  double targets = 0, sums = 0;
  for_each_member([&](int member) {
    const double sum = warps.sums > 0 ? warps.total(member, ADDERS) : job.from->sums[member];
    // A product that merged with the next sum would round otherwise than one that was stored.
    const double target = follows ? __dmul_rn(job.from->targets[member], ratio) : sum;
    targets += target;
    sums += sum;
    if (member == own && blockIdx.x == 0) job.to->targets[own] = target, job.to->sums[own] = sum;
  });
  header().gains[own] = job.is_held && targets > 0 && sums > 0 ? sqrt(targets / sums) : 1;
}
