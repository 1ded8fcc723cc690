__global__ void k(const int* x) {
    int one = x[0];
    unsigned a = 70000 * one;
    printf("%d", a * one > 0xffffffff / (a & 0xfffff | 1));
}

// Minimized from a generated program that NVIDIA driver 580 miscompiled or failed to compile.
//@ workgroup 1
//@ fill x 1
//@ printf == 1
