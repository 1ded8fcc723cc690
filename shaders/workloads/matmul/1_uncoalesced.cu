// One thread per output element. A warp's threads differ
// in x, and here x selects the row, so their accesses to
// `a` and `output` are n elements apart.

#ifndef WG
#define WG 16
#endif
#ifndef WG_Y
#define WG_Y 16
#endif

__global__ void matmul(const float* a, const float* b,
                       float* output, int n) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    int column = blockIdx.y * blockDim.y + threadIdx.y;
    if (GUARD && (row >= n || column >= n)) return;
    float sum = 0.0f;
    for (int k = 0; k < n; k++) {
        sum += a[row * n + k] * b[k * n + column];
    }
    output[row * n + column] = sum;
}

void solve(const float* a, const float* b,
           float* output, int n) {
    dim3 block(WG, WG_Y);
    dim3 grid((n + WG - 1) / WG, (n + WG_Y - 1) / WG_Y);
    matmul<<<grid, block>>>(a, b, output, n);
}
