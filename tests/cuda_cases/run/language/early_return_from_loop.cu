__device__ int first(int* s, int v) {
    if (threadIdx.x == 1) *s = v;
    __syncthreads();
    return *s;
}

__global__ void k(int* out) {
    __shared__ int s;
    int t = threadIdx.x;
    out[t] = 0;
    for (int i = 0; i < 3; i++) {
        if (t == 2 * i + 2) return;
        out[t]++;
    }
    int v = first(&s, 10 * t);
    out[t] += v;
}

//@ size 8
//@ workgroup 8
//@ output u32 == 13 13 0 13 1 13 2 13
//@ findings == none
