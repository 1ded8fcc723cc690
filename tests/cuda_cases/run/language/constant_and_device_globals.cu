__constant__ short table[2][2] = {{1, -2}, {3}};
const int TEN = 10;
__device__ int count = 5;

__global__ void k(int* out) {
    int t = threadIdx.x;
    if (t == 0) count += TEN;
    __syncthreads();
    out[t] = count + table[t / 2 % 2][t % 2];
}

//@ size 8
//@ workgroup 8
//@ output u32 == 16 13 18 15 16 13 18 15
