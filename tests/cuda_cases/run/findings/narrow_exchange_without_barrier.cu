__global__ void k(const unsigned char* x, unsigned char* y) {
    __shared__ unsigned char tile[5];
    int t = threadIdx.x;
    tile[t] = x[t];
    y[t] = tile[4 - t];
}

//@ size 5
//@ workgroup 5
//@ findings == Race [4, 5]
//@ replace unsigned char -> short
//@ findings == Race [4, 5]
//@ replace short -> bool
//@ findings == Race [4, 5]
