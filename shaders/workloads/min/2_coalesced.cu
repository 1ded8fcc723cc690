// The threads are interleaved, so in each iteration a
// warp reads 32 consecutive elements: coalesced.

#ifndef WG
#define WG 256
#endif

constexpr unsigned IDENTITY = 0xffffffff;

// Most threads read a smaller global minimum and skip
// the atomic, which reduces contention.
__device__ void update_min(unsigned* output, unsigned value) {
    if (value < *output) atomicMin(output, value);
}

// Runs iterations `begin` to `end` of each thread's loop.
__global__ void find_min(const unsigned* input,
                         unsigned* output, int n,
                         int threads, int begin, int end) {
    int thread = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned minimum = IDENTITY;
    for (int s = begin; s < end; s++) {
        int i = s * threads + thread;
        if (GUARD && i >= n) break;
        minimum = min(minimum, input[i]);
    }
    update_min(output, minimum);
}

// A launch script replaces `solve`, so that gpulab can split
// a long loop into launches and avoid a watchdog timeout.
/* launch
let steps = ceil_div(n, groups * WG);
let grid = groups(n, steps * WG);
let threads = grid * WG;
clear(output, 0xffffffff);
slices(steps, |begin, end| {
    dispatch("find_min", grid, #{ threads, begin, end });
});
*/
