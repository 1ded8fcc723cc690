__global__ void k(const unsigned char* x, unsigned char* y) {
    __shared__ unsigned char tile[5];
    int t = threadIdx.x;
    tile[t + 1] = x[t];
    y[t] = 1;
}

//@ size 5
//@ workgroup 5
//@ findings == OutOfBounds [4, 4]
//@ replace unsigned char -> short
//@ findings == OutOfBounds [4, 4]
//@ replace short -> bool
//@ findings == OutOfBounds [4, 4]
