__device__ int sum(int v) {
    __shared__ int s[8];
    s[threadIdx.x] = v;
    __syncthreads();
    return s[0] + s[5];
}

__global__ void k(int* out) {
    int t = threadIdx.x;
    out[t] = 1;
    if (t > 5) return;
    out[t] = sum(t + 1);
}

//@ size 8
//@ workgroup 8
//@ output u32 == 7 7 7 7 7 7 1 1
//@ findings == none
