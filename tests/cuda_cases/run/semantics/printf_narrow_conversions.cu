__global__ void k(const int* x) {
    int one = x[0];
    printf("%hhu %hd", 300 * one, 40000 * one);
}

//@ workgroup 1
//@ fill x 1
//@ printf == 44 -25536
//@ disable-64-bit-types
//@ printf == 44 -25536
