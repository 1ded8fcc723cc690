__global__ void k(int* a) {
    int n = a[0]; __shared__ int s[n];
}

//@ size 8
//@ entry k
//@ plan == error at line 2: ...constant value...
