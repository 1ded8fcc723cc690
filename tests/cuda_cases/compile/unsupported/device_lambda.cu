__global__ void k(int* a) {
    auto twice = [=] __device__ (int x) { return 2 * x; };
}

//@ plan == unsupported at line 2: a lambda is not supported...
