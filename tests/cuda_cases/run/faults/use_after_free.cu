__global__ void k(const int* a, int* b) {
    b[0] = a[0];
}

void solve(int* b) {
    int* a;
    cudaMalloc(&a, 64);
    cudaMemset(a, 0, 64);
    cudaFree(a);
    k<<<1, 1>>>(a, b);
}

//@ run == kernel fault: ...which line 9 has freed...
//@ findings == UseAfterFree [2, 2]
