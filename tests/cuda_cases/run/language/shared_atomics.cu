__global__ void k(int* out) {
    __shared__ float sum;
    __shared__ unsigned turn;
    int t = threadIdx.x;
    if (t == 0) sum = turn = 0;
    __syncthreads();
    atomicAdd(&sum, 0.5f * t);
    atomicInc(&turn, 2);
    __syncthreads();
    out[t] = t ? sum : turn;
}

//@ size 8
//@ workgroup 8
//@ output u32 == 2 14 14 14 14 14 14 14
