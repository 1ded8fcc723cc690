// The CUDA runtime API. Each call is recorded in a launch plan that executes later, in order, so no call blocks.

// An invalid call is reported while the plan is built, so every function returns cudaSuccess.
typedef int cudaError_t, cudaError;
typedef void *cudaStream_t, *cudaEvent_t;
enum { cudaSuccess };
enum cudaMemcpyKind { cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice, cudaMemcpyDefault };

enum { cudaCpuDeviceId = -1, cudaStreamDefault = 0, cudaStreamNonBlocking = 1 };

cudaError_t cudaDeviceSynchronize() { __lab_synchronize(); return cudaSuccess; }
cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaDeviceSynchronize(); }
cudaError_t cudaEventSynchronize(cudaEvent_t) { return cudaDeviceSynchronize(); }
cudaError_t cudaGetLastError() { return cudaSuccess; }
cudaError_t cudaPeekAtLastError() { return cudaSuccess; }
const char* cudaGetErrorString(cudaError_t) { return "no error"; }
const char* cudaGetErrorName(cudaError_t) { return "cudaSuccess"; }
cudaError_t cudaFree(const void* pointer) { __lab_free(pointer); return cudaSuccess; }
cudaError_t cudaMemPrefetchAsync(const void*, size_t, int, cudaStream_t stream = 0) { return cudaSuccess; }
cudaError_t cudaStreamCreate(cudaStream_t*) { return cudaSuccess; }
cudaError_t cudaStreamCreateWithFlags(cudaStream_t*, unsigned) { return cudaSuccess; }
cudaError_t cudaStreamDestroy(cudaStream_t) { return cudaSuccess; }
cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned flags = 0) { return cudaSuccess; }
cudaError_t cudaEventCreate(cudaEvent_t*) { return cudaSuccess; }
cudaError_t cudaEventRecord(cudaEvent_t, cudaStream_t stream = 0) { return cudaSuccess; }
cudaError_t cudaEventDestroy(cudaEvent_t) { return cudaSuccess; }
cudaError_t __lab_set_attribute() { __lab_raise_shared_limit(); return cudaSuccess; }

// Returns NaN, because no kernel has executed while the plan is built.
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t, cudaEvent_t) {
    *milliseconds = NAN;
    return cudaSuccess;
}

// The block and memory limits come from the adapter. The other fields are nominal values, for sizing a grid.
struct cudaDeviceProp {
    const char* name = "gpulab";
    int major = 9, minor = 0, warpSize = 32, multiProcessorCount = 32;
    int maxThreadsPerMultiProcessor = 2048, maxBlocksPerMultiProcessor = 32, regsPerBlock = 65536;
    int maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3];
    size_t sharedMemPerBlock, totalGlobalMem, totalConstMem = 65536;
};

enum cudaDeviceAttr {
    cudaDevAttrMaxThreadsPerBlock, cudaDevAttrMaxSharedMemoryPerBlock, cudaDevAttrWarpSize,
    cudaDevAttrMultiProcessorCount, cudaDevAttrMaxThreadsPerMultiProcessor
};

cudaError_t cudaGetDeviceCount(int* count) { *count = 1; return cudaSuccess; }
cudaError_t cudaGetDevice(int* device) { *device = 0; return cudaSuccess; }
cudaError_t cudaSetDevice(int device) { assert(device == 0); return cudaSuccess; }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
    cudaDeviceProp result;
    result.maxThreadsPerBlock = min(__lab_max_block_threads(), 1024);
    result.sharedMemPerBlock = min(__lab_max_shared_bytes(), 48 << 10);
    result.totalGlobalMem = __lab_max_buffer_bytes();
    for (int axis = 0; axis < 3; axis++) {
        result.maxThreadsDim[axis] = axis == 2 ? 64 : result.maxThreadsPerBlock;
        result.maxGridSize[axis] = axis == 0 ? INT_MAX : 65535;
    }
    *properties = result;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
    cudaDeviceProp properties;
    cudaGetDeviceProperties(&properties, device);
    int values[] = {properties.maxThreadsPerBlock, (int)properties.sharedMemPerBlock, properties.warpSize,
                    properties.multiProcessorCount, properties.maxThreadsPerMultiProcessor};
    *value = values[attribute];
    return cudaSuccess;
}

cudaError_t __lab_suggest_block_size(int* grid_size, int* block_size, int launch_bounds, size_t shared_bytes = 0, int limit = 0) {
    cudaDeviceProp properties;
    cudaGetDeviceProperties(&properties, 0);
    *block_size = min(min(properties.maxThreadsPerBlock, launch_bounds), limit > 0 ? limit : INT_MAX);
    *grid_size = properties.multiProcessorCount * (properties.maxThreadsPerMultiProcessor / *block_size);
    return cudaSuccess;
}

cudaError_t __lab_count_active_blocks(int* count, int block_size, size_t shared_bytes) {
    cudaDeviceProp properties;
    *count = min(properties.maxThreadsPerMultiProcessor / block_size, properties.maxBlocksPerMultiProcessor);
    return cudaSuccess;
}

#define cudaOccupancyMaxPotentialBlockSize(grid, block, kernel, ...) \
    __lab_suggest_block_size(grid, block, __lab_launch_bounds(kernel), ##__VA_ARGS__)
#define cudaOccupancyMaxActiveBlocksPerMultiprocessor(count, kernel, ...) __lab_count_active_blocks(count, __VA_ARGS__)
#define cudaFuncSetAttribute(...) __lab_set_attribute()
#define cudaMallocManaged cudaMalloc
#define cudaMemsetAsync cudaMemset
#define cudaMemcpyAsync cudaMemcpy
#define cudaMemcpyToSymbol(symbol, source, ...) __lab_copy_to_symbol(&(symbol), source, __VA_ARGS__)

template <typename T> cudaError_t cudaMalloc(T** pointer, size_t bytes) {
    *pointer = (T*)__lab_allocate(bytes);
    return cudaSuccess;
}

// These kernels implement cudaMemset and cudaMemcpy for a subrange of a buffer.
template <typename T> __global__ void __lab_memset(T* dst, T value, size_t count) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) dst[i] = value;
}

template <typename T> __global__ void __lab_memcpy(T* dst, const T* source, size_t count) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) dst[i] = source[i];
}

cudaError_t cudaMemset(void* dst, int value, size_t bytes, cudaStream_t stream = 0) {
    unsigned word = (value & 255) * 0x01010101u;
    if (__lab_fill_entire_buffer(dst, word, bytes)) return cudaSuccess;
    if (__lab_is_aligned(dst) && bytes % 4 == 0) __lab_memset<<<(bytes + 1023) / 1024, 256>>>((unsigned*)dst, word, bytes / 4);
    else __lab_memset<<<(bytes + 255) / 256, 256>>>((unsigned char*)dst, (unsigned char)value, bytes);
    return cudaSuccess;
}

cudaError_t cudaMemcpy(void* dst, const void* src, size_t bytes, cudaMemcpyKind kind = cudaMemcpyDefault, cudaStream_t stream = 0) {
    const void* device_src = __lab_upload(src, bytes);
    if (__lab_copy_entire_buffer(dst, device_src, bytes)) return cudaSuccess;
    if (__lab_is_aligned(dst) && __lab_is_aligned(device_src) && bytes % 4 == 0) {
        __lab_memcpy<<<(bytes + 1023) / 1024, 256>>>((unsigned*)dst, (const unsigned*)device_src, bytes / 4);
    } else {
        __lab_memcpy<<<(bytes + 255) / 256, 256>>>((unsigned char*)dst, (const unsigned char*)device_src, bytes);
    }
    return cudaSuccess;
}

cudaError_t __lab_copy_to_symbol(void* symbol, const void* src, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyDefault) {
    return cudaMemcpy((char*)symbol + offset, src, bytes);
}
