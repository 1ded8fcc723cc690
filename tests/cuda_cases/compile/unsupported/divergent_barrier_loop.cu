__global__ void k(int* a) {
    if (threadIdx.x > 3) return; for (int i = threadIdx.x; i < 9; i++) __syncthreads();
}

//@ size 8
//@ entry k
//@ plan == unsupported at line 2: ...differs by thread...
