__device__ auto to_float(int x) -> float { return x; }

__global__ void k(int* a) {
    a[to_float(1)] = 1;
}

//@ plan == error at line 4: an index must be an integer, not 'float'
