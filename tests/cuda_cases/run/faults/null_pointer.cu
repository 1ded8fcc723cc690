__global__ void k(const int* a, int* b) {
    const int* p = threadIdx.x > 9 ? a : nullptr;
    b[0] = p[1];
}

void solve(int* b) {
    int* a;
    cudaMalloc(&a, 64);
    cudaMemset(a, 0, 64);
    k<<<1, 1>>>(a, b);
}

//@ run == kernel fault: ...line 3: a thread dereferences a null...
//@ findings == NullPointer [3, 3]
