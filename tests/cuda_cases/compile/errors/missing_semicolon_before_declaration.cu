__global__ void k(int* a) {
    float v = a[0]
    int s = v;
}

//@ size 8
//@ entry k
//@ plan == error at line 2: ...expected ';'...
