namespace fast {
__device__ int max(int a, int b) {
    return ::max(a, b) + 10;
}

__device__ int late();
}

__device__ int fast::late() {
    return max(1, 2);
}

__global__ void k(const int* x) {
    int one = x[0];
    printf("%d %d %d %d", max(one, 3), fast::max(one, 3), fast::late(),
           (uintptr_t)LONG_MAX + 0.5L < HUGE_VAL);
}

//@ workgroup 1
//@ fill x 1
//@ printf == 3 13 12 1
