__global__ void k(int* a) {
    a[1.5f] = 1;
}

//@ size 8
//@ entry k
//@ plan == error at line 2: ...must be an integer...
