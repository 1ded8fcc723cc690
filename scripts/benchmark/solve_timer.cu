// Times the `solve` of kernel.cu as a CUDA graph, which holds only its kernels, clears and copies on the GPU.
#include <tuple>
#include <type_traits>

#include "timing.cuh"

// `solve` is called twice: to allocate and upload, and then to be captured with the same memory.
bool is_capturing = false;
std::vector<void*> pool;
size_t next_pool_index = 0;

template <class T> void allocate_from_pool(T** pointer, size_t bytes) {
  if (!is_capturing) check_status(cudaMalloc(&pool.emplace_back(), bytes));
  *pointer = static_cast<T*>(is_capturing ? pool.at(next_pool_index++) : pool.back());
}

void enqueue_copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  if (!is_capturing || kind == cudaMemcpyDeviceToDevice) check_status(cudaMemcpyAsync(to, from, bytes, kind));
}

#pragma push_macro("cudaMemcpy")
#undef cudaMemcpy
#undef cudaMemset
#define cudaMemcpy enqueue_copy
#define cudaMemset cudaMemsetAsync
#define cudaMalloc allocate_from_pool
#define cudaFree(pointer)
#include "kernel.cu"
#undef cudaFree
#undef cudaMalloc
#pragma pop_macro("cudaMemcpy")

template <class T> T take_argument(void* const*& arrays, const double*& scalars) {
  if constexpr (std::is_pointer_v<T>) return static_cast<T>(*arrays++);
  else return static_cast<T>(*scalars++);
}

template <class... T> void call_with_arguments(void (*function)(T...), void* const* arrays, const double* scalars) {
  std::apply(function, std::tuple<T...>{take_argument<T>(arrays, scalars)...});
  check_status(cudaGetLastError());
}

// `host` (the arrays) and `scalars` are each in the order of `solve`'s parameters. The last array receives the output.
extern "C" float time_solve(int count, void* const* host, const size_t* bytes, const double* scalars) {
  std::vector<void*> arrays(count);
  for (int k = 0; k < count; k++) {
    allocate_from_pool(&arrays[k], bytes[k]);
    check_status(cudaMemcpy(arrays[k], host[k], bytes[k], cudaMemcpyHostToDevice));
  }
  next_pool_index = pool.size();
  call_with_arguments(solve, arrays.data(), scalars);
  // Overwrite the first call's output, so that the checked output comes from the graph.
  check_status(cudaMemsetAsync(arrays.back(), 0xab, bytes[count - 1]));

  cudaGraph_t graph;
  cudaGraphExec_t replay;
  is_capturing = true;
  check_status(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  call_with_arguments(solve, arrays.data(), scalars);
  check_status(cudaStreamEndCapture(cudaStreamPerThread, &graph));
  check_status(cudaGraphInstantiateWithFlags(&replay, graph, 0));

  const auto launch = [&] { return cudaGraphLaunch(replay, cudaStreamPerThread); };
  // Repeat until the medians sum to 2 ms, so that the GPU clock ramps up for a short graph. Keep the last median.
  float ms = 0;
  for (float sum = 0; sum < 2; sum += ms) ms = measure_median_ms(launch);
  check_status(cudaMemcpy(host[count - 1], arrays.back(), bytes[count - 1], cudaMemcpyDeviceToHost));
  for (void* memory : pool) check_status(cudaFree(memory));
  return ms;
}
