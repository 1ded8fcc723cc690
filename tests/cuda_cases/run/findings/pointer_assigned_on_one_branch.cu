__global__ void k(int* a) {
    unsigned t = threadIdx.x;
    int* p;
    if (t > 0) p = a;
    p[t] = 1;
}

//@ size 4
//@ workgroup 4
//@ findings == NullPointer [5, 5]
