__global__ void k(int* a) {
    printf("%d", 0.5f);
}

//@ size 8
//@ entry k
//@ plan == error at line 2: ...use %f...
