// Thread cooperation: warp primitives, block barriers, and the atomics that are implemented with atomicCAS.

constexpr int warpSize = 32;
#define __LAB_LANE (__lab_thread_rank % 32)

__device__ void __syncwarp(unsigned mask = 0) { __lab_sync_warp(); }
__device__ unsigned __activemask() { return __lab_ballot(true); }
__device__ unsigned __ballot_sync(unsigned mask, bool predicate) { return __lab_ballot(predicate) & mask; }
__device__ int __any_sync(unsigned mask, bool predicate) { return __ballot_sync(mask, predicate) != 0; }
__device__ int __all_sync(unsigned mask, bool predicate) { return __ballot_sync(mask, !predicate) == 0; }

__device__ unsigned __lab_read_lane(unsigned value, unsigned lane) { return __lab_shuffle(value, lane); }
__device__ int __lab_read_lane(int value, unsigned lane) { return __lab_shuffle(value, lane); }
__device__ float __lab_read_lane(float value, unsigned lane) { return __uint_as_float(__lab_shuffle(__float_as_uint(value), lane)); }
__device__ unsigned long long __lab_read_lane(unsigned long long value, unsigned lane) {
    return __lab_shuffle(value, lane) | (unsigned long long)__lab_shuffle(value >> 32, lane) << 32;
}
__device__ long long __lab_read_lane(long long value, unsigned lane) { return __lab_read_lane((unsigned long long)value, lane); }
__device__ double __lab_read_lane(double value, unsigned lane) {
    return __longlong_as_double(__lab_read_lane(__double_as_longlong(value), lane));
}

// If the source lane is outside the caller's segment of `width` lanes, the caller gets its own value.
template <typename T> __device__ T __shfl_sync(unsigned mask, T value, int lane, unsigned width = 32) {
    return __lab_read_lane(value, __LAB_LANE & -width | lane & (width - 1));
}
template <typename T> __device__ T __shfl_up_sync(unsigned mask, T value, unsigned delta, unsigned width = 32) {
    return __lab_read_lane(value, (__LAB_LANE & (width - 1)) >= delta % 32 ? __LAB_LANE - delta % 32 : __LAB_LANE);
}
template <typename T> __device__ T __shfl_down_sync(unsigned mask, T value, unsigned delta, unsigned width = 32) {
    return __lab_read_lane(value, (__LAB_LANE & (width - 1)) + delta % 32 < width ? __LAB_LANE + delta % 32 : __LAB_LANE);
}
template <typename T> __device__ T __shfl_xor_sync(unsigned mask, T value, unsigned lane_mask, unsigned width = 32) {
    unsigned source_lane = __LAB_LANE ^ lane_mask % 32;
    return __lab_read_lane(value, source_lane <= (__LAB_LANE | (width - 1)) ? source_lane : __LAB_LANE);
}

__device__ int __syncthreads_count(bool predicate) {
    __shared__ int true_count;
    if (__lab_thread_rank == 0) true_count = 0;
    __syncthreads();
    if (predicate) atomicAdd(&true_count, 1);
    __syncthreads();
    int count = true_count;
    __syncthreads();
    return count;
}
__device__ int __syncthreads_or(bool predicate) { return __syncthreads_count(predicate) != 0; }
__device__ int __syncthreads_and(bool predicate) { return __syncthreads_count(!predicate) == 0; }

// Cooperative groups, for thread_block only. The compiler calls __lab_method_sync(block) for block.sync().
struct thread_block {};
typedef thread_block thread_group;
__device__ thread_block this_thread_block() { return {}; }
__device__ void sync(thread_block) { __syncthreads(); }
__device__ void __lab_method_sync(thread_block) { __syncthreads(); }
__device__ unsigned __lab_method_thread_rank(thread_block) { return __lab_thread_rank; }
__device__ unsigned __lab_method_size(thread_block) { return __lab_block_threads; }
__device__ unsigned __lab_method_num_threads(thread_block) { return __lab_block_threads; }
__device__ uint3 __lab_method_thread_index(thread_block) { return threadIdx; }
__device__ uint3 __lab_method_group_index(thread_block) { return blockIdx; }
__device__ uint3 __lab_method_group_dim(thread_block) { return blockDim; }

__device__ unsigned atomicInc(unsigned* address, unsigned limit) {
    unsigned assumed = 0, old;
    while ((old = atomicCAS(address, assumed, assumed >= limit ? 0 : assumed + 1)) != assumed)
        assumed = old;
    return old;
}

__device__ unsigned atomicDec(unsigned* address, unsigned limit) {
    unsigned assumed = 0, old;
    while ((old = atomicCAS(address, assumed, assumed == 0 || assumed > limit ? limit : assumed - 1)) != assumed)
        assumed = old;
    return old;
}
