__global__ void k(int* a) {
    int t = threadIdx.x;
    int v[2];
    v[0] = t;
    a[t] = v[t % 2];
}

//@ size 4
//@ workgroup 4
//@ findings == Uninitialized [5, 5]
