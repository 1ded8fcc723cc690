namespace cg = cooperative_groups;

__global__ void k(int* out) {
    auto block = cg::this_thread_block();
    __shared__ int s[8];
    s[block.thread_rank()] = block.thread_rank();
    block.sync();
    out[threadIdx.x] = s[block.size() - 1 - threadIdx.x] + __syncthreads_count(threadIdx.x < 3);
}

//@ size 8
//@ workgroup 8
//@ output u32 == 10 9 8 7 6 5 4 3
