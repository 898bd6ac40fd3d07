// The pointwise kernels of the cuFFT peer, and the copy that sets the floor of a step.
// Each thread takes two complex numbers, so that its accesses are 16 bytes wide.

// cufft.py has the same structure.
struct Job {
  float4* psi;
  const void* table;
  // Σ|ψ|² as this step finds it, and where the next step will sum it.
  double *sum, *next_sum;
  float decay, half_turns, norm;
  int pairs;
};

#define KERNEL(name) extern "C" __global__ void __launch_bounds__(256) name(const Job job)

__device__ int pair_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ void multiply(float& re, float& im, float by_re, float by_im) {
  const float product = re * by_re - im * by_im;
  im = re * by_im + im * by_re;
  re = product;
}

__device__ void turn(const Job& job, float& re, float& im, float potential) {
  const float energy = potential + re * re + im * im;
  const float size = job.decay != 0 ? expf(job.decay * energy) : 1;
  float sine, cosine;
  sincospif(job.half_turns * energy, &sine, &cosine);
  multiply(re, im, size * cosine, size * sine);
}

// The potential and the nonlinearity. With cooling it also sums the new density.
KERNEL(local_step) {
  extern __shared__ float block_memory[];
  const int index = pair_index();
  float sum = 0;
  if (index < job.pairs) {
    float4 psi = job.psi[index];
    const float2 potential = static_cast<const float2*>(job.table)[index];
    turn(job, psi.x, psi.y, potential.x);
    turn(job, psi.z, psi.w, potential.y);
    job.psi[index] = psi;
    sum = psi.x * psi.x + psi.y * psi.y + psi.z * psi.z + psi.w * psi.w;
  }
  if (job.decay == 0) return;
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0u, sum, distance);
  if (threadIdx.x % 32 == 0) block_memory[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x > 0) return;
  for (int warp = 1; warp < 8; warp++) sum += block_memory[warp];
  atomicAdd(job.sum, double(sum));
}

// The kinetic factors, with the transforms' 1/N in them. With cooling it also restores the norm.
KERNEL(kinetic_step) {
  const int index = pair_index();
  if (index >= job.pairs) return;
  const float gain = job.decay != 0 ? sqrtf(job.norm / float(*job.sum)) : 1;
  if (index == 0) *job.next_sum = 0;
  float4 psi = job.psi[index];
  const float4 factors = static_cast<const float4*>(job.table)[index];
  multiply(psi.x, psi.y, gain * factors.x, gain * factors.y);
  multiply(psi.z, psi.w, gain * factors.z, gain * factors.w);
  job.psi[index] = psi;
}

// One read and one write of a field. The table may be the field itself.
KERNEL(copy) {
  const int index = pair_index();
  if (index < job.pairs) job.psi[index] = static_cast<const float4*>(job.table)[index];
}
