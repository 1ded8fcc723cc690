__global__ void k(int* a) {
    __shared__ float s[4][4];
    int t = threadIdx.x;
    float* p = &s[0][0] + 8;
    p[t] = 1;
}

//@ size 8
//@ workgroup 8
//@ capabilities baseline
//@ proven-indices == true
