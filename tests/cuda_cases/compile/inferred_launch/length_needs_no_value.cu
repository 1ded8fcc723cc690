__global__ void k(float* a, int N) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < N) a[i] = 2 * N;
}

//@ size 8x8
//@ plan == ok
