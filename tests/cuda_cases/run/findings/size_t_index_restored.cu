__global__ void k(int* a) {
    unsigned t = threadIdx.x;
    size_t j = t;
    a[j - 1 + 1] = 1;
}

//@ size 4
//@ workgroup 4
//@ findings == none
