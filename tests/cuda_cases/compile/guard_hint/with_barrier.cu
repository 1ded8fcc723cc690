__global__ void k(int* a) {
    __syncthreads();
    a[0] = 1;
}

//@ guard-hint != ...return...
