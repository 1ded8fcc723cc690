__global__ void k(int* a) {
    __threadfence();
}

//@ size 8
//@ entry k
//@ plan == unsupported at line 2: ...fence...
