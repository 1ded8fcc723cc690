__global__ void k(const int* x) {
    int one = x[0];
    printf("%.0f", (float)(-123456789012345ll * one));
}

//@ workgroup 1
//@ fill x 1
//@ printf == -123456788103168
//@ disable-64-bit-types
//@ printf == -123456788103168
