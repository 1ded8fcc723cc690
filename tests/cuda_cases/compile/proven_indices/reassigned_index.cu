__global__ void k(int* a) {
    __shared__ float s[4][4];
    int t = threadIdx.x;
    int i = 0;
    i = a[0];
    s[i][0] = 1;
}

//@ size 8
//@ workgroup 8
//@ capabilities baseline
//@ proven-indices == false
