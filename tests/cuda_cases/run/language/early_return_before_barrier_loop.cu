__global__ void k(int* out) {
    __shared__ int s[8];
    int t = threadIdx.x;
    out[t] = 9;
    if (t >= 5) return;
    s[t] = t + 1;
    for (int gap = 1; gap < 8; gap *= 2) {
        __syncthreads();
        int add = t >= gap ? s[t - gap] : 0;
        __syncthreads();
        s[t] += add;
    }
    out[t] = s[t];
}

//@ size 8
//@ workgroup 8
//@ output u32 == 1 3 6 10 15 9 9 9
//@ findings == none
