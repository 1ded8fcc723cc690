__global__ void k(int* out) {
    __shared__ float s[2][4];
    int t = threadIdx.x;
    if (t < 2) reinterpret_cast<float4*>(s)[t] = make_float4(t, 2, 3, 4);
    __syncthreads();
    out[t] = s[t / 4][t % 4];
}

//@ size 8
//@ workgroup 8
//@ output u32 == 0 2 3 4 1 2 3 4
