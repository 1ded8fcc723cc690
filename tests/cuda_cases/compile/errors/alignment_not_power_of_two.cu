__global__ void k(int* a) {
    struct alignas(3) S { int x; };
}

//@ size 8
//@ entry k
//@ plan == error at line 2: ...power of 2...
