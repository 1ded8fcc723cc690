__global__ void k(int* a) {
    unsigned t = threadIdx.x;
    size_t j = t - 1;
    a[j + 1] = 1;
}

//@ size 4
//@ workgroup 4
//@ findings == OutOfBounds [4, 4]
