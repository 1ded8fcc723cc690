// The end of a kernel launch is a grid-wide barrier, so
// launch one thread per element, once for each k.

#ifndef WG
#define WG 32
#endif
#ifndef WG_Y
#define WG_Y 8
#endif

// Row k and column k cannot improve in round k, so the
// elements that many threads read are never written.
__global__ void relax_paths(unsigned* paths, int n, int k) {
    int i = blockIdx.y * blockDim.y + threadIdx.y;
    int j = blockIdx.x * blockDim.x + threadIdx.x;
    if (GUARD && (i >= n || j >= n)) return;
    unsigned via_k = paths[i * n + k] + paths[k * n + j];
    if (via_k < paths[i * n + j]) paths[i * n + j] = via_k;
}

void solve(const unsigned* input, unsigned* output, int n) {
    cudaMemcpy(output, input, n * n * sizeof(unsigned),
               cudaMemcpyDeviceToDevice);
    dim3 block(WG, WG_Y);
    dim3 grid((n + WG - 1) / WG, (n + WG_Y - 1) / WG_Y);
    for (int k = 0; k < n; k++) {
        relax_paths<<<grid, block>>>(output, n, k);
    }
}
