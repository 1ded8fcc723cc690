__global__ void k(int* a) {
    atomicAdd(a[0], 1);
}

//@ size 8
//@ entry k
//@ plan == error at line 2: ...takes a pointer...
