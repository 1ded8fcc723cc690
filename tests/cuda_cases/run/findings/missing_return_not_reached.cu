__device__ int get_sign(int v) { if (v > 0) return 1; }

__global__ void k(int* a) {
    unsigned t = threadIdx.x;
    a[t] = get_sign(t + 1);
}

//@ size 4
//@ workgroup 4
//@ findings == none
