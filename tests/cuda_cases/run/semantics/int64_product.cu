__global__ void k(const int* x) {
    int one = x[0];
    ptrdiff_t offset = one << 30;
    printf("%td", offset * -4);
}

//@ workgroup 1
//@ fill x 1
//@ printf == -4294967296
//@ disable-64-bit-types
//@ printf == -4294967296
