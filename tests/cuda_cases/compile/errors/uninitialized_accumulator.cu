__global__ void k(int* a) {
    float sum; sum += a[0]; a[1] = sum;
}

//@ size 8
//@ entry k
//@ plan == error at line 2: ...'sum' is uninitialized...
