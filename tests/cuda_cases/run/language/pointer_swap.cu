__global__ void k(int* out) {
    __shared__ int a[8], b[8];
    int t = threadIdx.x, *from = a, *to = b;
    a[t] = 1;
    for (int gap = 1; gap < 8; gap *= 2) {
        __syncthreads();
        to[t] = from[t] + (t >= gap ? from[t - gap] : 0);
        std::swap(from, to);
    }
    out[t] = from[t];
}

//@ size 8
//@ workgroup 8
//@ output u32 == 1 2 3 4 5 6 7 8
