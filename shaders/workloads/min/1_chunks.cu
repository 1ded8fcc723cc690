// Each thread searches a chunk of its own, as a CPU
// thread would. So a warp reads 32 places far apart.

#ifndef WG
#define WG 256
#endif

constexpr unsigned NONE = 0xffffffff;

// Most threads find that a smaller value is known
// already, and so need not queue for the atomic.
__device__ void publish(unsigned* output, unsigned least) {
    if (least < *output) atomicMin(output, least);
}

// Of each thread's steps, take `begin` to `end` now.
__global__ void find_min(const unsigned* input,
                         unsigned* output, int n,
                         int steps, int begin, int end) {
    int thread = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned least = NONE;
    for (int s = begin; s < end; s++) {
        int i = thread * steps + s;
        if (GUARD && i >= n) break;
        least = min(least, input[i]);
    }
    publish(output, least);
}

// A script in place of `solve`, so that the lab can cut
// a long loop into launches that the desktop survives.
/* launch
let steps = ceil_div(n, groups * WG);
let grid = groups(n, steps * WG);
clear(output, 0xffffffff);
slices(steps, |begin, end| {
    dispatch("find_min", grid, #{ steps, begin, end });
});
*/
