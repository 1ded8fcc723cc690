__global__ void k(int* a) {}

__device__ int f(int x) {
    return f(x);
}

__global__ void later(int* a) {
    f(1);
}

//@ size 8
//@ entry later
//@ plan == unsupported at line 4: ...recursion...
