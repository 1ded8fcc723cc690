// A warp reads along a row, which coalesces, and writes
// along a column, which does not.

#ifndef WG
#define WG 32
#endif
#ifndef WG_Y
#define WG_Y 8
#endif

__global__ void transpose(const float* input, float* output,
                          int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (GUARD && (x >= n || y >= n)) return;
    output[x * n + y] = input[y * n + x];
}

void solve(const float* input, float* output, int n) {
    dim3 block(WG, WG_Y);
    dim3 grid((n + WG - 1) / WG, (n + WG_Y - 1) / WG_Y);
    transpose<<<grid, block>>>(input, output, n);
}
