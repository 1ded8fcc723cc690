// Error checking and GPU timing, shared by the CUDA benchmarks.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

void check_status(cudaError_t status) {
  if (status == cudaSuccess) return;
  fprintf(stderr, "%s\n", cudaGetErrorString(status));
  exit(1);
}

__global__ void spin_gpu() {
  for (long long start = clock64(); clock64() - start < 1000000;) {}
}

// Returns the median GPU time of `call`. The GPU spins during its launch, which excludes the launch latency.
template <class Call> float measure_median_ms(Call call) {
  cudaEvent_t start, stop;
  check_status(cudaEventCreate(&start));
  check_status(cudaEventCreate(&stop));
  std::vector<float> times(21);
  for (float& ms : times) {
    spin_gpu<<<1, 1>>>();
    check_status(cudaEventRecord(start));
    check_status(call());
    check_status(cudaEventRecord(stop));
    check_status(cudaEventSynchronize(stop));
    check_status(cudaEventElapsedTime(&ms, start, stop));
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}
