__device__ int wait(int v) {
    __syncthreads();
    return v;
}

__global__ void k(int* a) {
    int t = threadIdx.x;
    if (t > 1) return;
    int v;
    v = t;
    a[t] = wait(v);
}

//@ size 4
//@ workgroup 4
//@ findings == none
