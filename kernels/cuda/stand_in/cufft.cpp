// Just enough of cuFFT, by the definition of the transform, to run the benchmark's peer on a tiny
// grid.
#include <complex>
#include <numbers>
#include <vector>

#include "engine.h"

namespace {

struct Plan {
  int nx, ny;
  void* stream;
};

std::vector<Plan> plans;

void transform(std::complex<float>* line, int side, int stride, int sign) {
  std::vector<std::complex<double>> modes(side);
  for (int mode = 0; mode < side; mode++) {
    for (int point = 0; point < side; point++) {
      const double angle = sign * 2 * std::numbers::pi * mode * point / side;
      modes[mode] += std::complex<double>(line[point * stride]) * std::polar(1.0, angle);
    }
  }
  for (int mode = 0; mode < side; mode++) line[mode * stride] = modes[mode];
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int cufftPlan2d(int* plan, int nx, int ny, int) {
  *plan = plans.size();
  return plans.push_back({nx, ny, nullptr}), 0;
}

int cufftSetStream(int plan, void* stream) { return plans.at(plan).stream = stream, 0; }

int cufftDestroy(int) { return 0; }

int cufftExecC2C(int handle, std::complex<float>* from, std::complex<float>* to, int sign) {
  const Plan plan = plans.at(handle);
  if (from != to || !plan.stream) return 1;
  return enqueue(plan.stream, [=] {
    for (int ix = 0; ix < plan.nx; ix++) transform(to + ix * plan.ny, plan.ny, 1, sign);
    for (int iy = 0; iy < plan.ny; iy++) transform(to + iy, plan.nx, plan.ny, sign);
  });
}

}  // extern "C"
#pragma GCC visibility pop
