__global__ void k(float* a) {
    double half_index = threadIdx.x * 0.5;
    a[0] = half_index;
}

//@ size 8
//@ capabilities baseline
//@ plan == skipped: line 2 needs doubles...
