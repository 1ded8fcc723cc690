__global__ void k(int* a) {
    *(int4*)(a + 1) = {};
}

//@ size 8
//@ entry k
//@ plan == error at line 2: ...misaligned...
