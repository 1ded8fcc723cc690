__global__ void k(int* a) {
    a[threadIdx.X] = 1;
}

//@ size 8
//@ entry k
//@ plan == error at line 2: ...no member named 'X'...
