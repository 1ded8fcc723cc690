__global__ void k(int* a) {
    int i = 0
    a[i] = 1;
}

//@ size 8
//@ entry k
//@ plan == error at line 2: ...expected ';'...
