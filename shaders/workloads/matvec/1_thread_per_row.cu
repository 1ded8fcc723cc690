// One thread per row. There are only n threads, and
// a warp's reads are n elements apart: uncoalesced.

#ifndef WG
#define WG 64
#endif

__global__ void matvec(const float* a, const float* b,
                       float* output, int n) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (GUARD && row >= n) return;
    float sum = 0.0f;
    for (int k = 0; k < n; k++) {
        sum += a[row * n + k] * b[k];
    }
    output[row] = sum;
}

void solve(const float* a, const float* b,
           float* output, int n) {
    int blocks = (n + WG - 1) / WG;
    matvec<<<blocks, WG>>>(a, b, output, n);
}
