__global__ void k(float* a) {
    a[0] = 0.5 * sqrt(a[1]) + (a[2] > 0 ? 1.0 : 0.0) + sinf(a[3]) * pow(a[4], 2) * 2 * M_PI;
}

//@ size 8
//@ capabilities baseline
//@ plan == ok
