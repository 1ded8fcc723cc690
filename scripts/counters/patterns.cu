// Access patterns whose cost the inspector models. patterns.wgsl has the same ones, in the same order.
#include <cuda_runtime.h>

constexpr unsigned N = 2048;

template <unsigned Stride, unsigned Offset> __global__ void load_strided(const unsigned* input, unsigned* output) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  output[i] = input[(i % 64 * Stride + Offset) % N];
}

template <unsigned Pitch, unsigned Row> __global__ void load_column(unsigned* output) {
  __shared__ volatile unsigned tile[32][Pitch];
  output[blockIdx.x * blockDim.x + threadIdx.x] = tile[threadIdx.x % 32 * Row][0];
}

// In these patterns a warp's lanes diverge in a loop. The loops stay rolled, so that a load is one instruction.
template <int Pattern> __global__ void load_in_loop(const volatile unsigned* input, unsigned* output) {
  const unsigned t = threadIdx.x, trip_count = Pattern == 0 ? 32 : Pattern == 1 ? t % 4 : Pattern == 2 ? 8 : 4;
  unsigned sum = 0;
#pragma unroll 1
  for (unsigned k = 0; k < trip_count; k++) {
    if (Pattern == 0 && t % 32 == k) sum += input[t];
    if (Pattern == 1) sum += input[64 * k + t];
    if (Pattern == 2 && t % 32 >= 4 * k) sum += input[64 * k + t];
    if (Pattern == 3 && t % 4 == k) sum += input[32 * t + k];
  }
  output[blockIdx.x * blockDim.x + t] = sum;
}

int main() {
  unsigned *input, *output;
  cudaMalloc(&input, N * sizeof(unsigned));
  cudaMalloc(&output, N * sizeof(unsigned));
  load_strided<1, 0><<<N / 64, 64>>>(input, output);
  load_strided<1, 1><<<N / 64, 64>>>(input, output);
  load_strided<2, 0><<<N / 64, 64>>>(input, output);
  load_strided<32, 0><<<N / 64, 64>>>(input, output);
  load_column<32, 1><<<N / 64, 64>>>(output);
  load_column<33, 1><<<N / 64, 64>>>(output);
  load_column<34, 1><<<N / 64, 64>>>(output);
  load_column<32, 0><<<N / 64, 64>>>(output);
  load_in_loop<0><<<N / 64, 64>>>(input, output);
  load_in_loop<1><<<N / 64, 64>>>(input, output);
  load_in_loop<2><<<N / 64, 64>>>(input, output);
  load_in_loop<3><<<N / 64, 64>>>(input, output);
  return cudaDeviceSynchronize();
}
