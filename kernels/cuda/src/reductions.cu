// Kernels that reduce partial sums or a field.
#include "sums.cuh"

struct Total {
  Partials partials;
  double* sums;
};

// One block for each sum.
INLINE void total(const Total& job) {
  const WarpSums warps(0, 1);
  warps.add(0, add_share(job.partials, blockIdx.x, threadIdx.x, blockDim.x), threadIdx.x);
  __syncthreads();
  if (threadIdx.x == 0) job.sums[blockIdx.x] = warps.total(0, blockDim.x);
}

// Ends a run of steps with the norms that a further step would have found, to the last bit.
INLINE void last_tally(const Tally& job) { tally(job, sizeof(Header)); }

struct Boxes {
  unsigned sides[3], first[3], ends[3], bin[3], size[3], lanes;

  INLINE unsigned count() const { return size[0] * size[1] * size[2]; }
};

// The nodes of one box, which `lanes` neighbouring threads share. Boxes past the last are empty.
struct Box {
  const Boxes& boxes;
  unsigned index, lane, first[3], ends[3];

  INLINE Box(const Boxes& boxes) : boxes(boxes) {
    index = blockIdx.x * (blockDim.x / boxes.lanes) + threadIdx.x / boxes.lanes;
    lane = threadIdx.x % boxes.lanes;
    const unsigned row = index / boxes.size[2];
    const unsigned place[] = {row / boxes.size[1], row % boxes.size[1], index % boxes.size[2]};
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
      first[axis] = boxes.first[axis] + place[axis] * boxes.bin[axis];
      ends[axis] = min(first[axis] + boxes.bin[axis], boxes.ends[axis]);
    }
  }

  INLINE bool is_written() const { return lane == 0 && index < boxes.count(); }

  // Calls `visit(value)` for this thread's share of the nodes.
  template <class Visit>
  INLINE void for_each(const Complex* channel, Visit visit) const {
#pragma unroll 1
    for (unsigned ix = first[0]; ix < ends[0]; ix++) {
#pragma unroll 1
      for (unsigned iy = first[1]; iy < ends[1]; iy++) {
        const Complex* row = channel + (Offset(ix) * boxes.sides[1] + iy) * boxes.sides[2];
#pragma unroll 4
        for (unsigned iz = first[2] + lane; iz < ends[2]; iz += boxes.lanes) visit(row[iz]);
      }
    }
  }

  INLINE double mean(double share) const {
    const double nodes = double(ends[0] - first[0]) * (ends[1] - first[1]) * (ends[2] - first[2]);
    return add_lanes(share, boxes.lanes) / nodes;
  }
};

struct Means {
  const Complex* channel;
  float* means;
  Boxes boxes;
};

INLINE void means(const Means& job) {
  const Box box(job.boxes);
  double re = 0, im = 0;
  box.for_each(job.channel, [&](Complex value) { re += value.re, im += value.im; });
  re = box.mean(re), im = box.mean(im);
  if (!box.is_written()) return;
  job.means[2 * Offset(box.index)] = re;
  job.means[2 * Offset(box.index) + 1] = im;
}

struct Render {
  const Complex* first_channel;
  unsigned short* densities;
  unsigned char* phases;
  Offset points;
  double gain;
  double levels_per_density;
  int channels;
  Boxes boxes;
};

INLINE void render(const Render& job) {
  const Box box(job.boxes);
  double sum = 0;
  Complex wave = {};
#pragma unroll 1
  for (int channel = 0; channel < job.channels; channel++) {
    box.for_each(job.first_channel + channel * job.points, [&](Complex value) {
      // No later sum can take these products in, so they round as in a field that was scaled.
      value = {fma(value.re, Real(job.gain), Real(0)), fma(value.im, Real(job.gain), Real(0))};
      sum += density(value);
      if (channel == 0) wave = wave + value;
    });
  }
  const float level = box.mean(sum) * job.levels_per_density;
  const Real re = add_lanes(wave.re, job.boxes.lanes), im = add_lanes(wave.im, job.boxes.lanes);
  if (!box.is_written()) return;
  job.densities[box.index] = level > 0 ? int(fmin(level, 65535.0f) + 0.5f) : 0;
  const Real turn = atan2(im, re) * Real(128 / PI);
  job.phases[box.index] = turn == turn ? int(rint(turn)) & 255 : 0;
}

struct Histogram {
  const Complex* channel;
  unsigned long long* words;
  Offset points;
  double units[2];
  unsigned bins;
};

// Whole numbers add up to the same in any order. A bin's second word takes what its first drops.
INLINE void histogram(const Histogram& job) {
#pragma unroll 1
  for (Offset index = blockIdx.x * blockDim.x + threadIdx.x; index < job.points;
       index += gridDim.x * blockDim.x) {
    const Complex value = job.channel[index];
    if (!(value.re > 0 && value.im >= 0 && value.im < job.bins)) continue;
    unsigned long long* words = job.words + 2 * unsigned(value.im);
    const double scaled = value.re * job.units[0], whole = floor(scaled);
    if (whole > 0) atomicAdd(words, (unsigned long long)whole);
    if (scaled > whole) atomicAdd(words + 1, (unsigned long long)((scaled - whole) * job.units[1]));
  }
}

#define REDUCTION_KERNELS                     \
  KERNEL(total, 256, 1, Total, total)         \
  KERNEL(tally, ADDERS, 1, Tally, last_tally) \
  KERNEL(means, 256, 1, Means, means)         \
  KERNEL(render, 256, 1, Render, render)      \
  KERNEL(histogram, 256, 1, Histogram, histogram)
