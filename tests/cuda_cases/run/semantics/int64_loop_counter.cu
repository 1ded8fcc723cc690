__global__ void k(const int* x) {
    int one = x[0];
    int n = 0;
    for (size_t i = 0xfffffffeu; i <= 0xffffffffu; i += one) n++;
    printf("%d", n);
}

//@ workgroup 1
//@ fill x 1
//@ printf == 2
//@ disable-64-bit-types
//@ printf == 2
