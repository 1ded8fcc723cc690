__global__ void k(int* out) {
    long long wide = (int)threadIdx.x - 4;
    out[threadIdx.x] = wide > 1;
}

//@ size 8
//@ workgroup 8
//@ output u32 == 0 0 0 0 0 0 1 1
