__global__ void k(int* out) {
    int t = threadIdx.x, one = 1;
    int* p = t < 8 ? &one : nullptr;
    if (t > 3)
        out[t] = 1;
    else if (*p)
        out[t] = 2;
}

//@ size 8
//@ workgroup 8
//@ output u32 == 2 2 2 2 1 1 1 1
