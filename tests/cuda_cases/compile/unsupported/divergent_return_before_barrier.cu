__global__ void k(int* a) {}

__device__ void f(int t) {
    if (t) return;
    __syncthreads();
}

__global__ void later() {
    f(threadIdx.x);
}

//@ size 8
//@ entry later
//@ plan == unsupported at line 4: ...return from this function...
