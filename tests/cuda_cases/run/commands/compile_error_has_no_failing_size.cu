__global__ void k(const int* input, int* output, int n) {
    int r = blockIdx.y * blockDim.y + threadIdx.y, c = blockIdx.x * blockDim.x + threadIdx.x;
    output[c] = input[c]
}

//@ gpulab check first-map k.cu == exit 1: ...It does not compile...
//@ gpulab check first-map k.cu != ...At size...
