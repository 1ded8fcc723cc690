__global__ void k(const int* x) {
    int one = x[0];
    size_t zero = one - 1;
    printf("%zu", (zero - 1) % 1000);
}

//@ workgroup 1
//@ fill x 1
//@ printf == 615
//@ disable-64-bit-types
//@ printf == 615
