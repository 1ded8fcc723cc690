__global__ void k(int* a) {
    __shared__ float s[4][4];
    int t = threadIdx.x;
    ((float4*)s)[t] = {};
}

//@ size 8
//@ workgroup 8
//@ capabilities baseline
//@ proven-indices == false
