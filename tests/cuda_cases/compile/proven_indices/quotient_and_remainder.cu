__global__ void k(int* a) {
    __shared__ float s[4][4];
    int t = threadIdx.x;
    s[t / 2][t % 2 * 2 + 1] = a[t + a[0]];
}

//@ size 8
//@ workgroup 8
//@ capabilities baseline
//@ proven-indices == true
