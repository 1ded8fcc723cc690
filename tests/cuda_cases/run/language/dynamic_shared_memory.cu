__global__ void k(int* out, int* same) {
    extern __shared__ char bytes[];
    float* f = (float*)bytes;
    int* i = (int*)&f[8];
    int t = threadIdx.x;
    f[t] = t * 1.5f;
    i[t] = t;
    __syncthreads();
    out[t] = f[7 - t] * 2;
    same[t] = out[t] + i[t];
}

void solve(int* out) {
    k<<<1, 8, 16 * sizeof(int)>>>(out, out);
}

//@ size 8
//@ workgroup 8
//@ output u32 == 21 19 17 15 13 11 9 7
