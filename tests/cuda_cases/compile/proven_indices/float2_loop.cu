__global__ void k(int* a) {
    __shared__ float s[4][4];
    int t = threadIdx.x;
    for (int i = 0; i + 2 <= 4; i += 2) ((float2*)s[t & 3])[i / 2] = {};
}

//@ size 8
//@ workgroup 8
//@ capabilities baseline
//@ proven-indices == true
