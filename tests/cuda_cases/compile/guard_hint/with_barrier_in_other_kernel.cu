__global__ void k(int* a) {
    __syncthreads();
}

__global__ void second(int* a) {
    a[0] = 1;
}

//@ guard-hint != ...return...
