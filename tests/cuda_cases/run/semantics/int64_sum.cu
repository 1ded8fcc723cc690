__global__ void k(const int* x) {
    int one = x[0];
    size_t sum = 0;
    for (int i = 0; i < 3; i++) sum += 4000000000u * one;
    printf("%zu", sum / 2);
}

//@ workgroup 1
//@ fill x 1
//@ printf == 6000000000
//@ disable-64-bit-types
//@ printf == 6000000000
