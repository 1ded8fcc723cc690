__global__ void k(const unsigned char* x, unsigned char* y) {
    __shared__ unsigned char tile[5];
    int t = threadIdx.x;
    tile[t] = x[t];
    y[t] = tile[t];
}

//@ size 5
//@ workgroup 5
//@ findings == none
//@ replace unsigned char -> short
//@ findings == none
//@ replace short -> bool
//@ findings == none
