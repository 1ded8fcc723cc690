// One thread per element, with no loop. The grid is
// rounded up to full blocks, so it may have excess
// threads. The guard makes them return early.

#ifndef WG
#define WG 64
#endif

__global__ void saxpy(const float* x, const float* y,
                      float* output, int n, float a) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (GUARD && i >= n) return;
    output[i] = a * x[i] + y[i];
}

void solve(const float* x, const float* y,
           float* output, int n, float a) {
    int blocks = (n + WG - 1) / WG;
    saxpy<<<blocks, WG>>>(x, y, output, n, a);
}
