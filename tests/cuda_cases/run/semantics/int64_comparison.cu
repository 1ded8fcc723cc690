__global__ void k(const int* x) {
    int one = x[0];
    size_t i = 0xffffffffu * one;
    size_t j = i + 1;
    printf("%d", j > i);
}

//@ workgroup 1
//@ fill x 1
//@ printf == 1
//@ disable-64-bit-types
//@ printf == 1
