__global__ void k(int* a) {
    unsigned t = threadIdx.x;
    int* p;
    if (t > 0)
        p = a + t;
    else
        p = a;
    *p = 1;
}

//@ size 4
//@ workgroup 4
//@ findings == none
