__global__ void k(int* a) {
    int t = threadIdx.x;
    for (int i = 0; i < 2; i++) {
        int v;
        if (i == 0) v = t;
        a[t] += v;
    }
}

//@ size 4
//@ workgroup 4
//@ findings == Uninitialized [6, 6]
