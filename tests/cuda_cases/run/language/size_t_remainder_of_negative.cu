__global__ void k(unsigned* out) {
    int t = threadIdx.x;
    size_t n = 7 * gridDim.x;
    out[t] = (t - 1) % n;
}

//@ size 8
//@ workgroup 8
//@ output u32 == 1 0 1 2 3 4 5 6
