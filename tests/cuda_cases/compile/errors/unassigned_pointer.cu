__global__ void k(int* a) {
    int* p; a[0] = *p;
}

//@ size 8
//@ entry k
//@ plan == error at line 2: ...before it is set...
