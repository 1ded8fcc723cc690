__global__ void k(const int* x) {
    int one = x[0];
    printf("%lld %lld", (long long)(1e19f * one), lroundf(3e9f * one));
}

//@ workgroup 1
//@ fill x 1
//@ printf == 9223372036854775807 3000000000
//@ disable-64-bit-types
//@ printf == 9223372036854775807 3000000000
