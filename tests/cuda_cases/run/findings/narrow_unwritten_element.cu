__global__ void k(const unsigned char* x, unsigned char* y) {
    __shared__ unsigned char tile[5];
    int t = threadIdx.x;
    if (t != 1) tile[t] = x[t];
    __syncthreads();
    y[t] = tile[t];
}

//@ size 5
//@ workgroup 5
//@ findings == Uninitialized [6, 6]
//@ replace unsigned char -> short
//@ findings == Uninitialized [6, 6]
//@ replace short -> bool
//@ findings == Uninitialized [6, 6]
