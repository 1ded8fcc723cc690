__global__ void k(const int* in, int* out) {
    __shared__ int filter[8]; int from = threadIdx.x;
    if (from < 7) filter[from] = in[from];
    __syncthreads();
    out[from] = filter[7 - from];
}

//@ size 8
//@ workgroup 8
//@ findings == Uninitialized [5, 5]
