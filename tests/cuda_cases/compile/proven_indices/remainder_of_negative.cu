__global__ void k(int* a) {
    __shared__ float s[4][4];
    int t = threadIdx.x;
    s[0][(t - 1) % 4] = 1;
}

//@ size 8
//@ workgroup 8
//@ capabilities baseline
//@ proven-indices == false
