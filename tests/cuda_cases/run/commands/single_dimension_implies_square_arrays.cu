__global__ void k(const float* a, float* b, int Width) {
    int r = blockIdx.y * blockDim.y + threadIdx.y, c = blockIdx.x * blockDim.x + threadIdx.x;
    if (r < Width && c < Width) b[r * Width + c] = a[c * Width + r];
}

//@ gpulab inspect k.cu == exit 0: ...No errors...
//@ gpulab run k.cu == exit 0: ...251 × 251...
