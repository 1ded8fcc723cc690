__global__ void k(int* a) {
    int t = threadIdx.x;
    int v;
    if (t < 3)
        v = a[t];
    else
        v = 0;
    a[t] = v;
}

//@ size 4
//@ workgroup 4
//@ findings == none
