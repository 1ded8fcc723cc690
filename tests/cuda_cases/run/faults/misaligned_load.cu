__global__ void k(const int* a, int* b) {
    int2 v = *(const int2*)(a + blockDim.x + threadIdx.x);
    b[0] = v.x + v.y;
}

void solve(int* b) {
    int* a;
    cudaMalloc(&a, 64);
    cudaMemset(a, 0, 64);
    k<<<1, 1>>>(a, b);
}

//@ run == kernel fault: ...misaligned address...
//@ findings == Misaligned [2, 2]
