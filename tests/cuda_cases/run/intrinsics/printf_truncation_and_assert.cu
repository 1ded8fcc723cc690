__device__ void print_message(const char* word) {
    printf("%s %u %5.2f %lld\n", word, blockIdx.x, 0.5 * blockIdx.x, -1ll << 40);
}

__global__ void k() {
    print_message("hello");
    assert(blockIdx.x < 5000);
}

//@ workgroup 1
//@ groups 1
//@ printf == hello 0  0.00 -1099511627776\n
//@ groups 5000
//@ printf == ...and more, truncated at the output limit.\n
//@ groups 5001
//@ printf == kernel fault: line 7: assertion failed: blockIdx.x < 5000
