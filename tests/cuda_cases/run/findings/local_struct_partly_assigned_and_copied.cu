__global__ void k(int* a) {
    int t = threadIdx.x;
    int2 v, w;
    v.x = t;
    w = v;
    a[t] = w.x + v.x;
}

//@ size 4
//@ workgroup 4
//@ findings == none
