// What a kernel sees of its block when the source runs on the host.
#pragma once

#include <cstddef>

struct Coordinate {
  unsigned x;
};

extern Coordinate threadIdx, blockIdx, blockDim, gridDim;

char* shared_memory();

// `site` tells barriers apart: every thread of a block must wait at the same one.
void barrier(int site);

void warp_barrier();

double shuffle_xor(double value, int distance);

// Makes a kernel known to the engine. The result only lets a definition call it.
bool register_kernel(const char* name, std::size_t argument_bytes, void (*run)(const char*));
