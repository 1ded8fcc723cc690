__global__ void k(int* a) {
    a[0] = a[1] % 2.f;
}

//@ size 8
//@ entry k
//@ plan == error at line 2: ...fmodf...
